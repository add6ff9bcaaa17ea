//go:build !quick

package apiserver_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/seatrial/seatrial/internal/kube"
)

const metricsPath = "/apis/metrics.k8s.io/v1beta1"

// awaitMetricsResources waits until both kinds of discovery succeed, and show these resources in the group.
func awaitMetricsResources(t *testing.T, want string) {
	for _, legacy := range []bool{false, true} {
		client := discovery.NewDiscoveryClientForConfigOrDie(shared.admin.REST)
		client.UseLegacyDiscovery = legacy
		check(kube.Poll(t.Context(), func() (bool, error) {
			_, lists, err := client.ServerGroupsAndResourcesWithContext(t.Context())
			var names []string
			for _, list := range lists {
				for _, resource := range list.APIResources {
					if strings.HasPrefix(list.GroupVersion, "metrics.k8s.io/") {
						names = append(names, resource.Name)
					}
				}
			}
			slices.Sort(names)
			return err == nil && strings.Join(names, " ") == want, nil
		}))
	}
}

func TestAProjectsMetricsAPIReplacesOursWhileItIsInstalled(t *testing.T) {
	awaitMetricsResources(t, "nodes pods")
	if group := get(t, "/apis/metrics.k8s.io"); strings.Contains(group, `metrics.k8s.io/v1"`) {
		t.Errorf("the group names a version that is not served: %s", group)
	}
	adapter := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		switch in.URL.Path {
		case metricsPath:
			_, _ = fmt.Fprint(out, `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "metrics.k8s.io/v1beta1",
				"resources": [{"name": "pods", "namespaced": true, "kind": "PodMetrics", "verbs": ["list"]}]}`)
		case metricsPath + "/pods":
			_, _ = fmt.Fprint(out, `{"from": "the adapter"}`)
		default:
			http.NotFound(out, in)
		}
	}))
	defer adapter.Close()
	must(shared.admin.Typed.CoreV1().Services("default").Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "adapter"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}, metav1.CreateOptions{}))
	const services = "/apis/apiregistration.k8s.io/v1/apiservices"
	client := shared.admin.Typed.Discovery().RESTClient()
	must(client.Post().AbsPath(services).SetHeader("Content-Type", "application/json").Body(fmt.Appendf(nil, `{
		"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1beta1.metrics.k8s.io"},
		"spec": {"group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100,
			"insecureSkipTLSVerify": true, "service": {"namespace": "default", "name": "adapter", "port": %d}}}`,
		adapter.Listener.Addr().(*net.TCPAddr).Port)).DoRaw(t.Context()))
	awaitMetricsResources(t, "pods")
	if got := get(t, metricsPath+"/pods"); !strings.Contains(got, "the adapter") {
		t.Errorf("with the APIService, got %s", got)
	}

	must(client.Delete().AbsPath(services, "v1beta1.metrics.k8s.io").DoRaw(t.Context()))
	awaitMetricsResources(t, "nodes pods")
	if got := get(t, metricsPath+"/pods"); !strings.Contains(got, `"kind":"PodMetricsList"`) {
		t.Errorf("after the APIService, got %s", got)
	}
}
