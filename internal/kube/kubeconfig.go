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

// NewRemote is like New, but honours the proxy variables, for a cluster on another machine.
func NewRemote(kubeconfig []byte) (*Client, error) {
	return parse(kubeconfig, http.ProxyFromEnvironment)
}

// ContextName returns the name of the client's context in its kubeconfig.
func (c *Client) ContextName() string { return c.source.CurrentContext }

// Open connects with a context of the kubeconfig at path, or with its current
// one. An empty path stands for the user's own. The file is only read.
func Open(path, contextName string) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	rules.MigrationRules = nil // They would copy files in the user's home.
	loaded, err := rules.Load()
	path = cmp.Or(path, os.Getenv(clientcmd.RecommendedConfigPathEnvVar), "~/.kube/config")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the kubeconfig %s does not exist", path)
	}
	if err != nil {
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

// Kubeconfig returns a kubeconfig with only this client's cluster and user. The
// cluster, the user and the context are all called name.
func (c *Client) Kubeconfig(name string) ([]byte, error) {
	user := c.source.AuthInfos[c.currentContext().AuthInfo]
	if user == nil {
		user = &clientcmdapi.AuthInfo{}
	}
	return c.KubeconfigFor(name, user)
}

func (c *Client) currentContext() *clientcmdapi.Context {
	return c.source.Contexts[c.source.CurrentContext]
}

// KubeconfigFor is like Kubeconfig, with another user's credentials.
func (c *Client) KubeconfigFor(name string, user *clientcmdapi.AuthInfo) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: c.source.Clusters[c.currentContext().Cluster]},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
	})
}

// As connects to the same cluster, through the same proxy, with another kubeconfig.
func (c *Client) As(kubeconfig []byte) (*Client, error) { return parse(kubeconfig, c.REST.Proxy) }

func parse(kubeconfig []byte, proxy func(*http.Request) (*url.URL, error)) (*Client, error) {
	loaded, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	return fromKubeconfig(loaded, proxy)
}
