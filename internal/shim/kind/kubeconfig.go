package kind

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/internal/shim"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

func contextName(cluster string) string { return "kind-" + cluster }

func (c *call) getKubeconfigCommand() *cobra.Command {
	return c.withName(withoutInternal(&cobra.Command{
		Use: "kubeconfig", Short: "Print a cluster's kubeconfig", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cluster, err := c.cluster(command.Context())
			if err != nil {
				return err
			}
			kubeconfig, err := kubeconfigOf(cluster)
			if err != nil {
				return err
			}
			data, err := clientcmd.Write(*kubeconfig)
			if err != nil {
				return err
			}
			_, err = c.Out.Write(data)
			return err
		},
	}))
}

func (c *call) exportKubeconfigCommand() *cobra.Command {
	return c.withName(c.withKubeconfig(withoutInternal(&cobra.Command{
		Use: "kubeconfig", Short: "Make a cluster the current context of a kubeconfig", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cluster, err := c.cluster(command.Context())
			if err != nil {
				return err
			}
			file, err := c.kubeconfigToWrite()
			if err != nil {
				return err
			}
			return c.addContext(command.Context(), file, cluster)
		},
	})))
}

// kubeconfigOf gives the context, the cluster and the user the one name that kind gives them.
func kubeconfigOf(cluster description) (*clientcmdapi.Config, error) {
	original, err := clientcmd.Load([]byte(cluster.Kubeconfig))
	if err != nil {
		return nil, err
	}
	name, current := contextName(cluster.Name), original.Contexts[original.CurrentContext]
	return &clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: original.Clusters[current.Cluster]},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: original.AuthInfos[current.AuthInfo]},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, nil
}

// kubeconfigs returns the files that kubectl would read.
func (c *call) kubeconfigs() []string {
	if c.kubeconfig != "" {
		return []string{c.kubeconfig}
	}
	files := slices.DeleteFunc(filepath.SplitList(os.Getenv("KUBECONFIG")), func(file string) bool { return file == "" })
	if len(files) > 0 {
		return files
	}
	if home, err := os.UserHomeDir(); err == nil {
		return []string{filepath.Join(home, ".kube", "config")}
	}
	return nil
}

// kubeconfigToWrite is the first that exists, or else the last. To write another in place of the
// user's would be no help: the command's kubectl would go on to work on the user's own cluster.
func (c *call) kubeconfigToWrite() (string, error) {
	files := c.kubeconfigs()
	if len(files) == 0 {
		return "", errors.New("neither KUBECONFIG nor HOME is set; pass --kubeconfig")
	}
	file := files[len(files)-1]
	if i := slices.IndexFunc(files, state.Exists); i >= 0 {
		file = files[i]
	}
	if c.isUsers(file) {
		return "", fmt.Errorf("seatrial's kind never changes your own kubeconfig, %s; "+
			"leave KUBECONFIG as seatrial sets it, or name another file", file)
	}
	_, err := readKubeconfig(file)
	return file, err
}

func (c *call) isUsers(file string) bool {
	return slices.ContainsFunc(c.session.UserKubeconfigs, func(own string) bool { return shim.SameFile(own, file) })
}

func readKubeconfig(file string) (*clientcmdapi.Config, error) {
	// A file that is not regular, such as /dev/stdout, is only to be written.
	if info, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return clientcmdapi.NewConfig(), nil
	}
	kubeconfig, err := clientcmd.LoadFromFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig %s: %w", file, err)
	}
	return kubeconfig, nil
}

// editKubeconfig writes the file if edit reports a change. The command's kinds take turns at it.
func (c *call) editKubeconfig(ctx context.Context, file string, edit func(*clientcmdapi.Config) bool) error {
	lock, err := filelock.Await(ctx, filelock.File(c.session.Kubeconfig()+".turn"))
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	kubeconfig, err := readKubeconfig(file)
	if err != nil || !edit(kubeconfig) {
		return err
	}
	return clientcmd.WriteToFile(*kubeconfig, file)
}

func (c *call) addContext(ctx context.Context, file string, cluster description) error {
	added, err := kubeconfigOf(cluster)
	if err != nil {
		return err
	}
	err = c.editKubeconfig(ctx, file, func(kubeconfig *clientcmdapi.Config) bool {
		maps.Copy(kubeconfig.Clusters, added.Clusters)
		maps.Copy(kubeconfig.AuthInfos, added.AuthInfos)
		maps.Copy(kubeconfig.Contexts, added.Contexts)
		kubeconfig.CurrentContext = added.CurrentContext
		return true
	})
	if err != nil {
		return err
	}
	c.progressf("Set kubectl context to %q", added.CurrentContext)
	return nil
}

// removeContext passes over the user's own files, where a context of that name is a real kind's.
func (c *call) removeContext(ctx context.Context, cluster string) error {
	name := contextName(cluster)
	for _, file := range slices.DeleteFunc(c.kubeconfigs(), c.isUsers) {
		err := c.editKubeconfig(ctx, file, func(kubeconfig *clientcmdapi.Config) bool {
			found := kubeconfig.Contexts[name] != nil
			delete(kubeconfig.Clusters, name)
			delete(kubeconfig.AuthInfos, name)
			delete(kubeconfig.Contexts, name)
			if kubeconfig.CurrentContext == name {
				kubeconfig.CurrentContext = ""
			}
			return found
		})
		if err != nil {
			return err
		}
	}
	return nil
}
