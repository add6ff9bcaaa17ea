// Package kube is seatrial's Kubernetes client: it connects from a kubeconfig,
// maps kinds to resources, and waits for objects with list and watch.
package kube

import (
	"fmt"
	"net/http"
	"net/url"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Client talks to one cluster as one user. It is safe for concurrent use.
type Client struct {
	REST    *rest.Config
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
	HTTP    *http.Client

	source *clientcmdapi.Config
	// watcher does not retry reads, because its callers retry sooner themselves.
	watcher  dynamic.Interface
	mappings mappingCache
}

// New connects with the current context of a kubeconfig. It reads neither the
// user's own kubeconfig nor the proxy variables, and does not throttle.
func New(kubeconfig []byte) (*Client, error) {
	return parse(kubeconfig, func(*http.Request) (*url.URL, error) { return nil, nil })
}

func fromKubeconfig(source *clientcmdapi.Config, proxy func(*http.Request) (*url.URL, error)) (*Client, error) {
	// With no ConfigAccess, an auth provider has no file to save its tokens to.
	config, err := clientcmd.NewNonInteractiveClientConfig(*source, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	if config.Proxy == nil {
		config.Proxy = proxy
	}
	config.QPS = -1
	config.UserAgent = "seatrial"
	config.WarningHandlerWithContext = warningRouter{}
	client, err := connect(config)
	if err != nil {
		return nil, fmt.Errorf("make a client for %s: %w", config.Host, err)
	}
	client.source = source
	return client, nil
}

func connect(config *rest.Config) (*Client, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	return connectThrough(config, httpClient)
}

func connectThrough(config *rest.Config, httpClient *http.Client) (*Client, error) {
	typed, err := kubernetes.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	untyped, err := rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(config), httpClient)
	if err != nil {
		return nil, err
	}
	return &Client{
		REST:    config,
		Typed:   typed,
		HTTP:    httpClient,
		Dynamic: dynamic.New(untyped),
		watcher: dynamic.New(singleAttempt{untyped}),
	}, nil
}

// singleAttempt ignores Retry-After on reads. The API server asks for a whole
// second while it fills the cache of a new kind, which takes milliseconds.
type singleAttempt struct{ rest.Interface }

func (s singleAttempt) Get() *rest.Request { return s.Interface.Get().MaxRetries(0) }

// Resource returns the client for a kind. The namespace is ignored when the
// kind is cluster-scoped; empty, it stands for all namespaces.
func (c *Client) Resource(m *meta.RESTMapping, namespace string) dynamic.ResourceInterface {
	if !Namespaced(m) {
		namespace = ""
	}
	return c.Dynamic.Resource(m.Resource).Namespace(namespace)
}

// Namespaced reports whether objects of a kind live in a namespace.
func Namespaced(m *meta.RESTMapping) bool {
	return m.Scope.Name() == meta.RESTScopeNameNamespace
}

// Describe names an object for a message: "Deployment ns/name".
func Describe(obj *unstructured.Unstructured) string {
	name := obj.GetName()
	if namespace := obj.GetNamespace(); namespace != "" && name != "" {
		name = namespace + "/" + name
	}
	if name == "" {
		return obj.GetKind()
	}
	return obj.GetKind() + " " + name
}
