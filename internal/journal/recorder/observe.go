package recorder

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/journal/diff"
	"github.com/seatrial/seatrial/internal/kube"
)

// Observe records writes on a cluster that has no journal, by watching some resources until
// ctx ends. It knows a writer only as a field manager, and cannot see a write that changes nothing.
func Observe(ctx context.Context, client *kube.Client, resources []schema.GroupVersionResource) *Recorder {
	r := &Recorder{}
	for _, resource := range resources {
		handler := &watchHandler{recorder: r, resource: resource.GroupResource().String(), heard: time.Now()}
		_, handler.informer = cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: handler.source(client.Dynamic.Resource(resource)),
			ObjectType:    &unstructured.Unstructured{},
			Handler:       handler,
		})
		go handler.informer.RunWithContext(ctx)
	}
	return r
}

// watchHandler turns the changes of one resource into writes.
type watchHandler struct {
	recorder *Recorder
	resource string
	informer cache.Controller

	// The recorder's lock guards these. heard is when the last change arrived.
	heard    time.Time
	unserved bool
}

var _ cache.ResourceEventHandler = (*watchHandler)(nil)

// source lists and watches the resource, and notes how each request went.
func (h *watchHandler) source(objects dynamic.ResourceInterface) cache.ListerWatcher {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := objects.List(ctx, options)
			h.noteRequest(ctx, h.informer.HasSynced(), err)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			changes, err := objects.Watch(ctx, options)
			h.noteRequest(ctx, options.SendInitialEvents != nil && h.informer.HasSynced(), err)
			return changes, err
		},
	}
}

// noteRequest records a gap if the informer had to start afresh. A watch that resumes has missed nothing.
func (h *watchHandler) noteRequest(ctx context.Context, afresh bool, err error) {
	if ctx.Err() != nil {
		return
	}
	r := h.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	// A resource that is not served has no writes to miss.
	if err != nil && !apierrors.IsNotFound(err) {
		r.beginOutage(h.resource, time.Now())
		return
	}
	r.endOutage(h.resource)
	if err != nil {
		h.unserved = true
		return
	}
	if afresh && !h.unserved {
		r.addGap(Gap{From: h.heard, To: time.Now(), Reason: Disconnected})
	}
	h.unserved = false
}

func (h *watchHandler) OnAdd(object any, inInitialList bool) {
	if !inInitialList {
		h.record(journal.Create, nil, object)
	}
}

func (h *watchHandler) OnUpdate(before, after any) {
	h.record(journal.Update, before.(*unstructured.Unstructured).Object, after)
}

func (h *watchHandler) OnDelete(object any) { h.record(journal.Delete, nil, object) }

func (h *watchHandler) record(verb string, before map[string]any, after any) {
	object, isObject := after.(*unstructured.Unstructured)
	if !isObject {
		return
	}
	write := journal.Write{
		Time: time.Now(), Verb: verb, Resource: h.resource,
		Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), Owners: diff.Owners(nil, object.Object),
	}
	if verb != journal.Delete {
		write.Agent = lastManager(object)
		write.Changes = diff.Objects(before, object.Object, false)
	}
	h.recorder.mu.Lock()
	defer h.recorder.mu.Unlock()
	h.heard = write.Time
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
