package fastpath

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/kubernetes/pkg/controller/namespace/deletion"
)

const (
	namespaceWorkers = 4
	// A namespace that outlasts maxNamespaceRetries is left to the stock controller.
	maxNamespaceRetries = 40
	// The tracker is cleared of deleted namespaces this often, if it has more than a few.
	forgetInterval = 20 * time.Second
	fewNamespaces  = 100
)

var errCreationInFlight = errors.New("an object is still being created")

// NamespaceDeleter runs upstream's deletion as soon as a namespace is deleted, and only for the
// resources that it can hold. The stock controller first waits 5 s for other API servers to
// learn of the deletion, and then asks for every resource.
type NamespaceDeleter struct {
	Client    kubernetes.Interface
	Objects   metadata.Interface
	Discovery *Discovery
	Tracker   *NamespaceTracker
	// AllResources is for a store that may hold objects which the tracker has not seen.
	AllResources bool

	queue workqueue.TypedRateLimitingInterface[string]
	known cache.Store
}

// Watch adds an informer to a factory that has not started. It returns a function that works until its context ends.
func (d *NamespaceDeleter) Watch(factory informers.SharedInformerFactory) (func(context.Context), error) {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](5*time.Millisecond, time.Second/2)
	d.queue = workqueue.NewTypedRateLimitingQueue(backoff)
	informer := factory.Core().V1().Namespaces().Informer()
	d.known = informer.GetStore()
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		UpdateFunc: func(oldObject, newObject any) {
			before, after := oldObject.(*corev1.Namespace), newObject.(*corev1.Namespace)
			if before.DeletionTimestamp == nil && after.DeletionTimestamp != nil {
				d.queue.Add(after.Name)
			}
		},
	})
	if err != nil {
		return nil, err
	}
	return d.run, nil
}

func (d *NamespaceDeleter) run(ctx context.Context) {
	context.AfterFunc(ctx, d.queue.ShutDown)
	var workers sync.WaitGroup
	for range namespaceWorkers {
		workers.Go(func() { d.work(ctx) })
	}
	wait.UntilWithContext(ctx, d.forgetDeleted, forgetInterval)
	workers.Wait()
}

// forgetDeleted asks the server, since the informer may not know of a new namespace yet. After a failure the next call tries again.
func (d *NamespaceDeleter) forgetDeleted(ctx context.Context) {
	if d.Tracker.count() < len(d.known.ListKeys())+fewNamespaces {
		return
	}
	_ = d.Tracker.forgetDeleted(func() (sets.Set[string], error) {
		list, err := d.Objects.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		names := sets.New[string]()
		for _, namespace := range list.Items {
			names.Insert(namespace.Name)
		}
		return names, nil
	})
}

func (d *NamespaceDeleter) work(ctx context.Context) {
	for {
		namespace, shutDown := d.queue.Get()
		if shutDown {
			return
		}
		err := d.delete(ctx, namespace)
		if err != nil && d.queue.NumRequeues(namespace) < maxNamespaceRetries {
			d.queue.AddRateLimited(namespace)
		} else {
			d.queue.Forget(namespace)
		}
		d.queue.Done(namespace)
	}
}

func (d *NamespaceDeleter) delete(ctx context.Context, namespace string) error {
	tracked, complete := d.Tracker.resourcesIn(namespace)
	if !complete {
		return errCreationInFlight
	}
	lists, err := d.resourcesToDelete(tracked)
	if err != nil {
		return err
	}
	discover := func() ([]*metav1.APIResourceList, error) { return lists, nil }
	core := d.Client.CoreV1()
	deleter := deletion.NewNamespacedResourcesDeleter(ctx, core.Namespaces(), d.Objects, core, discover, corev1.FinalizerKubernetes)
	return deleter.Delete(ctx, namespace)
}

func (d *NamespaceDeleter) resourcesToDelete(tracked sets.Set[schema.GroupResource]) ([]*metav1.APIResourceList, error) {
	if !d.AllResources {
		return d.Discovery.namespacedResources(tracked)
	}
	lists, err := d.Discovery.fresh()
	if err != nil {
		return nil, err
	}
	isNamespaced := func(_ string, resource *metav1.APIResource) bool { return resource.Namespaced }
	return discovery.FilteredBy(discovery.ResourcePredicateFunc(isNamespaced), lists), nil
}
