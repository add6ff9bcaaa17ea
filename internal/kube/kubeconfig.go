package kube

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// NewRemote is New for a cluster that may be elsewhere, and so behind the user's proxy.
func NewRemote(kubeconfig []byte) (*Client, error) {
	return parse(kubeconfig, http.ProxyFromEnvironment)
}

// ContextName returns the name of the client's context in its kubeconfig.
func (c *Client) ContextName() string { return c.source.CurrentContext }

// Open connects with a context of the kubeconfig at path, or with its current
// one. An empty path stands for the user's own. The file is only read.
func Open(path, contextName string) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = path, nil
	loaded, err := rules.Load()
	path = cmp.Or(path, os.Getenv(clientcmd.RecommendedConfigPathEnvVar), "~/.kube/config")
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the kubeconfig %s does not exist", path)
		}
		// The parser's message may quote a credential.
		return nil, fmt.Errorf("%s cannot be read as a kubeconfig; check it with `kubectl config view`", path)
	}
	loaded.CurrentContext = cmp.Or(contextName, loaded.CurrentContext)
	if loaded.Contexts[loaded.CurrentContext] == nil {
		known := strings.Join(slices.Sorted(maps.Keys(loaded.Contexts)), ", ")
		return nil, fmt.Errorf("the kubeconfig %s has no context %q; it has: %s", path, loaded.CurrentContext, cmp.Or(known, "none"))
	}
	return fromKubeconfig(loaded, http.ProxyFromEnvironment)
}

// Kubeconfig returns one that holds only this client's cluster and user, both
// under the given name, as is its context.
func (c *Client) Kubeconfig(name string) ([]byte, error) {
	return c.KubeconfigFor(name, cmp.Or(c.source.AuthInfos[c.source.Contexts[c.source.CurrentContext].AuthInfo], &clientcmdapi.AuthInfo{}))
}

// KubeconfigFor is Kubeconfig with someone else's credential.
func (c *Client) KubeconfigFor(name string, user *clientcmdapi.AuthInfo) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: c.source.Clusters[c.source.Contexts[c.source.CurrentContext].Cluster]},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
	})
}

// As connects to the same cluster, by the same way, with another kubeconfig.
func (c *Client) As(kubeconfig []byte) (*Client, error) { return parse(kubeconfig, c.REST.Proxy) }

func parse(kubeconfig []byte, proxy func(*http.Request) (*url.URL, error)) (*Client, error) {
	loaded, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	return fromKubeconfig(loaded, proxy)
}
