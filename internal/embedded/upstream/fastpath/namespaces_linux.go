package fastpath

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/kube-aggregator/pkg/controllers/autoregister"
	manager "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/pkg/controller/namespace/deletion"
)

const (
	emptiers = 4
	// A namespace that lingers for longer than these tries take is left to upstream's controller.
	mostTries = 40
)

var errArriving = errors.New("an object is still being created")

// namespaceEmptier runs upstream's deletion as soon as a namespace is deleted, over
// the resources that it can hold. Upstream's controller first idles for 5 s, for other
// API servers to learn of the deletion, and then asks for every resource.
func namespaceEmptier(shared manager.ControllerContext, served *kinds, census *Census) (loop, error) {
	const name = "namespace-controller"
	client, clientErr := shared.NewClient(name)
	objects, err := metadataClient(shared, name)
	if err := errors.Join(clientErr, err); err != nil {
		return nil, err
	}
	empty := func(ctx context.Context, namespace string) error {
		held, complete := census.of(namespace)
		if !complete {
			return errArriving
		}
		lists, err := served.preferred(false)
		if err != nil {
			return err
		}
		lists = served.narrow(lists, held)
		discover := func() ([]*metav1.APIResourceList, error) { return lists, nil }
		return deletion.NewNamespacedResourcesDeleter(ctx, client.CoreV1().Namespaces(), objects, client.CoreV1(), discover, corev1.FinalizerKubernetes).Delete(ctx, namespace)
	}
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](5*time.Millisecond, time.Second/2))
	_, err = shared.InformerFactory.Core().V1().Namespaces().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		UpdateFunc: func(before, after any) {
			if namespace := after.(*corev1.Namespace); namespace.DeletionTimestamp != nil && before.(*corev1.Namespace).DeletionTimestamp == nil {
				queue.Add(namespace.Name)
			}
		},
	})
	return func(ctx context.Context) {
		context.AfterFunc(ctx, queue.ShutDown)
		var workers sync.WaitGroup
		for range emptiers {
			workers.Go(func() {
				for namespace, stopped := queue.Get(); !stopped; namespace, stopped = queue.Get() {
					if empty(ctx, namespace) != nil && queue.NumRequeues(namespace) < mostTries {
						queue.AddRateLimited(namespace)
					} else {
						queue.Forget(namespace)
					}
					queue.Done(namespace)
				}
			})
		}
		workers.Wait()
	}, err
}

// narrow keeps the namespaced resources that are held, and those of other servers,
// whose objects no census sees.
func (k *kinds) narrow(lists []*metav1.APIResourceList, held map[schema.GroupResource]bool) []*metav1.APIResourceList {
	narrowed := make([]*metav1.APIResourceList, len(lists))
	for i, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		service, found, _ := k.apiServices.GetByKey(version.Version + "." + version.Group)
		isLocal := found && service.(metav1.Object).GetLabels()[autoregister.AutoRegisterManagedLabel] != ""
		narrowed[i] = &metav1.APIResourceList{GroupVersion: list.GroupVersion}
		narrowed[i].APIResources = slices.DeleteFunc(slices.Clone(list.APIResources), func(resource metav1.APIResource) bool {
			return !resource.Namespaced || isLocal && !held[version.WithResource(resource.Name).GroupResource()]
		})
	}
	return narrowed
}
