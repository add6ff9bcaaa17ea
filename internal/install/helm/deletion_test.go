package helm

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	helmkube "helm.sh/helm/v4/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/seatrial/seatrial/internal/kube"
)

func TestOneObjectThatIsGoneDoesNotEndTheWaitForAnother(t *testing.T) {
	const held = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "ns", "name": "held", "uid": "1",
		"deletionTimestamp": "2020-01-01T00:00:00Z", "finalizers": ["example.com/hold"]}}`
	ctx, timeIsUp := context.WithCancel(t.Context())
	defer timeIsUp()
	fake := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Has("watch") {
			timeIsUp()
			return
		}
		response.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(response, `{"apiVersion": "v1", "kind": "ConfigMapList", "items": [%s]}`, held)
	}))
	defer fake.Close()
	client, err := kube.New(fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: c,
  contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`, fake.URL))
	if err != nil {
		t.Fatal(err)
	}
	configuration := newConfiguration()
	configuration.KubeClient = &fakeCluster{}
	replaceDeletionWait(ctx, configuration, client)
	waiter, err := configuration.KubeClient.(kubeClient).GetWaiterWithOptions(helmkube.StatusWatcherStrategy)
	if err != nil {
		t.Fatal(err)
	}

	err = waiter.WaitForDelete(helmkube.ResourceList{builtConfigMap("gone"), builtConfigMap("held")}, time.Hour)
	if want := "ConfigMap ns/held\n  was deleted but is held by its finalizers: example.com/hold"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func builtConfigMap(name string) *resource.Info {
	object := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": "ns", "name": name}}
	return &resource.Info{
		Object:  &unstructured.Unstructured{Object: object},
		Mapping: &meta.RESTMapping{Resource: corev1.SchemeGroupVersion.WithResource("configmaps")},
	}
}
