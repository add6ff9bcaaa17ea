package recorder

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/journal/diff"
	"github.com/seatrial/seatrial/internal/kube"
)

// Observe records writes on a cluster that has no journal, by watching some resources until
// ctx ends. It knows a writer only as a field manager, and cannot see a write that changes nothing.
func Observe(ctx context.Context, client *kube.Client, resources []schema.GroupVersionResource) *Recorder {
	r := &Recorder{}
	informers := dynamicinformer.NewDynamicSharedInformerFactory(client.Dynamic, 0)
	for _, resource := range resources {
		handler := watchHandler{recorder: r, resource: resource.GroupResource().String()}
		_, _ = informers.ForResource(resource).Informer().AddEventHandler(handler) // This fails only once the informer has stopped.
	}
	informers.Start(ctx.Done())
	return r
}

// watchHandler turns the changes of one resource into writes.
type watchHandler struct {
	recorder *Recorder
	resource string
}

var _ cache.ResourceEventHandler = watchHandler{}

func (h watchHandler) OnAdd(object any, inInitialList bool) {
	if !inInitialList {
		h.record(journal.Create, nil, object)
	}
}

func (h watchHandler) OnUpdate(before, after any) {
	h.record(journal.Update, before.(*unstructured.Unstructured).Object, after)
}

func (h watchHandler) OnDelete(object any) { h.record(journal.Delete, nil, object) }

func (h watchHandler) record(verb string, before map[string]any, after any) {
	object, isObject := after.(*unstructured.Unstructured)
	if !isObject {
		return
	}
	write := journal.Write{
		Time: time.Now(), Verb: verb, Resource: h.resource,
		Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(),
	}
	if verb != journal.Delete {
		write.Agent = lastManager(object)
		write.Changes = diff.Objects(before, object.Object, false)
	}
	h.recorder.mu.Lock()
	defer h.recorder.mu.Unlock()
	h.recorder.add(write)
}

// lastManager returns the field manager that wrote last. Of two that wrote within one second, it is a guess.
func lastManager(object *unstructured.Unstructured) string {
	var manager string
	var latest *metav1.Time
	for _, entry := range object.GetManagedFields() {
		if !entry.Time.Before(latest) {
			manager, latest = entry.Manager, entry.Time
		}
	}
	return manager
}
