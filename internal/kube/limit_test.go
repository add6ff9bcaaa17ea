package kube_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/fakeapi"
)

func TestALimitedClientCountsRequestsButNotOpenWatches(t *testing.T) {
	const limit = 3
	var inFlight atomic.Int32
	full := make(chan struct{})
	fill := sync.OnceFunc(func() { close(full) })
	client, err := fakeapi.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Query().Has("watch") {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			return
		}
		count := inFlight.Add(1)
		if count > limit {
			t.Errorf("%d requests are in flight", count)
		}
		if count == limit {
			fill()
		}
		<-full
		inFlight.Add(-1)
		_, _ = w.Write([]byte(`{"apiVersion": "v1", "kind": "ConfigMap"}`))
	}).Limited(limit)
	if err != nil {
		t.Fatal(err)
	}
	configMaps := client.Typed.CoreV1().ConfigMaps("default")
	for range 2 * limit {
		watch, err := configMaps.Watch(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		defer watch.Stop()
	}
	var all sync.WaitGroup
	for range 200 {
		all.Go(func() {
			if _, err := configMaps.Get(t.Context(), "a", metav1.GetOptions{}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}
