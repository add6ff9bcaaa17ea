// Package kind makes clusters with kind's library, on Docker or podman.
package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/seatrial/seatrial/internal/kube/diagnose"
	"github.com/seatrial/seatrial/internal/project/config"
)

const shownOutputLines = 15

// Cluster is the kind cluster of a name.
type Cluster struct {
	Name     string
	Settings config.Cluster
	// Dir is a private folder. kind is told to keep its kubeconfig there, or it
	// would edit the user's.
	Dir string
}

func provider() (*kindcluster.Provider, error) {
	switch os.Getenv("KIND_EXPERIMENTAL_PROVIDER") {
	case "podman":
		return kindcluster.NewProvider(kindcluster.ProviderWithPodman()), nil
	case "docker":
		return kindcluster.NewProvider(kindcluster.ProviderWithDocker()), nil
	}
	engine, err := kindcluster.DetectNodeProvider()
	if err != nil {
		return nil, errors.New("kind needs docker or podman, and neither is on the PATH; install one, or use the embedded provider")
	}
	return kindcluster.NewProvider(engine), nil
}

func (c Cluster) kubeconfig() string { return filepath.Join(c.Dir, "kubeconfig-kind") }

// Create returns once the nodes take pods.
func (c Cluster) Create(ctx context.Context) ([]byte, error) {
	engine, err := provider()
	if err != nil {
		return nil, err
	}
	created := make(chan error, 1)
	go func() { created <- engine.Create(c.Name, c.options()...) }()
	// Create takes no context, but fails soon once its containers are gone.
	for interrupted := ctx.Done(); ; {
		select {
		case <-interrupted:
			_ = engine.Delete(c.Name, c.kubeconfig())
			timer, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			interrupted = timer.Done()
		case err := <-created:
			if err != nil || ctx.Err() != nil {
				return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("kind could not create the cluster: %w", withOutput(err)))
			}
			kubeconfig, err := engine.KubeConfig(c.Name, false)
			if err != nil {
				return nil, withOutput(err)
			}
			return []byte(kubeconfig), c.readyNodes(ctx, []byte(kubeconfig))
		}
	}
}

func (c Cluster) options() []kindcluster.CreateOption {
	layout := &v1alpha4.Cluster{FeatureGates: c.Settings.FeatureGates, Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}}}
	for range c.Settings.Nodes - 1 {
		layout.Nodes = append(layout.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole})
	}
	nodes := kindcluster.CreateWithV1Alpha4Config(layout)
	if c.Settings.KindConfig != "" {
		nodes = kindcluster.CreateWithConfigFile(c.Settings.KindConfig)
	}
	nodeImage := c.Settings.Image
	if nodeImage == "" && c.Settings.Version != "" {
		nodeImage = "kindest/node:" + c.Settings.Version
	}
	return []kindcluster.CreateOption{nodes, kindcluster.CreateWithNodeImage(nodeImage), kindcluster.CreateWithKubeconfigPath(c.kubeconfig())}
}

// Delete removes the nodes' containers.
func (c Cluster) Delete() error {
	engine, err := provider()
	if err != nil {
		return nil //nolint:nilerr // With no engine, nothing was made.
	}
	if err := engine.Delete(c.Name, c.kubeconfig()); err != nil {
		return fmt.Errorf("kind could not delete the cluster %s: %w", c.Name, withOutput(err))
	}
	return nil
}

// withOutput adds what a failed command said, which kind keeps apart.
func withOutput(err error) error {
	failed := kindexec.RunErrorForError(err)
	if failed == nil {
		return err
	}
	what, _, _ := strings.Cut(err.Error(), `: command "`)
	return errors.New(strings.Join(append([]string{what}, diagnose.LastLines(string(failed.Output), shownOutputLines)...), "\n  "))
}
