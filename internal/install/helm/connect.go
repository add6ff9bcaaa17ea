package helm

import (
	"log/slog"

	"helm.sh/helm/v4/pkg/action"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/internal/install/apply"
	"github.com/seatrial/seatrial/internal/kube"
)

func init() { helmkube.ManagedFieldsManager = apply.HelmManager }

func newConfiguration() *action.Configuration {
	return action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
}

func (r Release) connect(client *kube.Client) (*action.Configuration, error) {
	return r.connectWithWarnings(client, func(error) {})
}

// connectWithWarnings passes on what the API server says of the objects that Helm sends.
func (r Release) connectWithWarnings(client *kube.Client, warn func(error)) (*action.Configuration, error) {
	kinds, err := discovery.NewDiscoveryClientForConfigAndClient(client.REST, client.HTTP)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(client.REST)
	if err != nil {
		return nil, err
	}
	// Helm makes a client for each object. With a transport of its own, each would also open a connection.
	config := &rest.Config{
		Host:                      server.String(),
		Transport:                 &applyTransport{next: client.Transport(), client: client, warn: warn},
		QPS:                       client.REST.QPS,
		UserAgent:                 client.REST.UserAgent,
		WarningHandlerWithContext: client.REST.WarningHandlerWithContext,
	}
	configuration := newConfiguration()
	return configuration, configuration.Init(connection{config, r.Namespace, memory.NewMemCacheClient(kinds)}, r.Namespace, "secret")
}

// connection gives Helm our cluster, so that it reads no kubeconfig and writes no cache.
type connection struct {
	config    *rest.Config
	namespace string
	kinds     discovery.CachedDiscoveryInterface
}

func (c connection) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.kinds, nil
}

func (c connection) ToRESTMapper() (meta.RESTMapper, error) {
	return restmapper.NewDeferredDiscoveryRESTMapper(c.kinds), nil
}

func (c connection) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{
		Context: clientcmdapi.Context{Namespace: c.namespace}, ClusterInfo: clientcmdapi.Cluster{Server: c.config.Host},
	})
}
