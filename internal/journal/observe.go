package journal

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/kube"
)

// Observe stands in for a journal on any cluster, by watching some resources. It
// knows a writer only as a field manager, and cannot see a write that changes nothing.
func Observe(ctx context.Context, client *kube.Client, resources []schema.GroupVersionResource) *Recorder {
	r := &Recorder{}
	informers := dynamicinformer.NewDynamicSharedInformerFactory(client.Dynamic, 0)
	for _, resource := range resources {
		note := func(verb string, before map[string]any, after any) {
			object, isObject := after.(*unstructured.Unstructured)
			if !isObject {
				return
			}
			write := Write{Time: time.Now(), Verb: verb, Resource: resource.GroupResource().String(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
			if verb != Delete {
				write.Agent, write.Changes = lastManager(object), Diff(before, object.Object, false)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.add(write)
		}
		_, _ = informers.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
			AddFunc: func(object any, wasThere bool) {
				if !wasThere {
					note(Create, nil, object)
				}
			},
			UpdateFunc: func(before, after any) { note(Update, before.(*unstructured.Unstructured).Object, after) },
			DeleteFunc: func(object any) { note(Delete, nil, object) },
		}) // fails only once stopped
	}
	informers.Start(ctx.Done())
	return r
}

// lastManager is a guess where two wrote within one second.
func lastManager(object *unstructured.Unstructured) (manager string) {
	var latest *metav1.Time
	for _, entry := range object.GetManagedFields() {
		if !entry.Time.Before(latest) {
			manager, latest = entry.Manager, entry.Time
		}
	}
	return manager
}
