//go:build !quick

package kubelet

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/cmd/kubelet/app/options"
	"k8s.io/kubernetes/pkg/kubelet"
)

func TestTheStatusPeriodDoesNotLimitRequests(t *testing.T) {
	limits := make(chan string, 1)
	fakeServer := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		limits <- in.URL.Query().Get("timeout")
		http.NotFound(out, in)
	}))
	defer fakeServer.Close()
	configuration, err := newConfiguration(Options{FastPaths: true})
	if err != nil {
		t.Fatal(err)
	}
	server := &options.KubeletServer{KubeletConfiguration: *configuration}
	server.KubeConfig = filepath.Join(t.TempDir(), "kubeconfig")
	kubeconfig := `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: "` + fakeServer.URL + `"}}]}`
	if err := os.WriteFile(server.KubeConfig, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	var dependencies kubelet.Dependencies
	if err := useClients(&dependencies, server); err != nil {
		t.Fatal(err)
	}
	if dependencies.KubeClient == nil || dependencies.EventClient == nil {
		t.Fatal("a client is missing, so the kubelet would replace all three")
	}
	_, _ = dependencies.HeartbeatClient.CoreV1().Nodes().Get(t.Context(), "node-1", metav1.GetOptions{})
	if limit := <-limits; limit != "" {
		t.Errorf("a request for the Node is limited to %s", limit)
	}
}
