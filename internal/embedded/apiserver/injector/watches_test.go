package injector

import (
	"maps"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/faults"
)

func eventOf(kind watch.EventType, name string, version int) watch.Event {
	metadata := metav1.ObjectMeta{Name: name, ResourceVersion: strconv.Itoa(version)}
	return watch.Event{Type: kind, Object: &corev1.ConfigMap{ObjectMeta: metadata}}
}

func TestCoalescedEventsLeadACacheToTheLastState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SampledFrom([]string{"a", "b", "c"})
		cache := rapid.MapOf(names, rapid.Just("0")).Draw(t, "cache")
		stored := maps.Clone(cache)
		var held []watch.Event
		for i, name := range rapid.SliceOf(names).Draw(t, "writes") {
			kind := watch.Added
			if stored[name] != "" {
				kind = rapid.SampledFrom([]watch.EventType{watch.Modified, watch.Deleted}).Draw(t, "type")
			}
			stored[name] = strconv.Itoa(i + 1)
			if kind == watch.Deleted {
				delete(stored, name)
			}
			held = coalesce(held, eventOf(kind, name, i+1))
		}
		seen, last := map[string]bool{}, 0
		for _, event := range held {
			object := event.Object.(*corev1.ConfigMap)
			version, _ := strconv.Atoi(object.ResourceVersion)
			if seen[object.Name] || version <= last || (event.Type == watch.Added) != (cache[object.Name] == "") {
				t.Fatalf("%s of %s at %d does not fit the cache %v", event.Type, object.Name, version, cache)
			}
			seen[object.Name], last, cache[object.Name] = true, version, object.ResourceVersion
			if event.Type == watch.Deleted {
				delete(cache, object.Name)
			}
		}
		if !maps.Equal(cache, stored) {
			t.Fatalf("the cache has %v, and the store %v", cache, stored)
		}
	})
}

func TestARelayHoldsEventsUntilTheFaultIsDisarmed(t *testing.T) {
	injector := New()
	injector.start(faults.Session{Accounts: []string{"operator"}})
	injector.arm(faults.Fault{Type: faults.MissedStates, Resource: "configmaps"})
	holding := func() *armedFault {
		injector.mu.Lock()
		defer injector.mu.Unlock()
		return injector.watchFault(&request{account: "operator", pod: "a/b"}, "configmaps")
	}
	in, out := make(chan watch.Event), make(chan watch.Event)
	go injector.relay(in, out, t.Context().Done(), holding)
	in <- eventOf(watch.Modified, "a", 1)
	in <- eventOf(watch.Modified, "a", 2)
	// The relay has dealt with the events before this one once it takes it.
	in <- eventOf(watch.Bookmark, "", 3)
	if !injector.takePage().Fired {
		t.Error("a state is hidden, but the fault has not fired")
	}
	injector.mu.Lock()
	injector.disarm()
	injector.mu.Unlock()
	if got := (<-out).Object.(*corev1.ConfigMap).ResourceVersion; got != "2" {
		t.Errorf("the first event has the version %s, want 2", got)
	}
}
