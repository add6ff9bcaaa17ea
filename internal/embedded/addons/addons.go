// Package addons has the controllers that a cloud would bring to a cluster: load
// balancers, ingress and storage. Another warns of what the embedded cluster leaves undone.
package addons

import (
	"context"
	"errors"
	"net"
	"os"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// Options describe the cluster.
type Options struct {
	// NodeRoots has each node's root folder, by name.
	NodeRoots map[string]func() (*os.Root, error)
	// ListenOnNode opens a port of the first node.
	ListenOnNode func(port int) (net.Listener, error)
	// SingleID says that the cluster has one user id.
	SingleID     bool
	LimitsMemory bool
}

type addons struct {
	Options
	client    kubernetes.Interface
	informers informers.SharedInformerFactory
	events    record.EventRecorder
}

// Start runs the controllers until ctx ends.
func Start(ctx context.Context, client kubernetes.Interface, options Options) error {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	a := &addons{
		Options: options, client: client, informers: informers.NewSharedInformerFactory(client, 0),
		events: broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "seatrial"}),
	}
	err := errors.Join(a.startLoadBalancers(ctx), a.startIngress(ctx), a.startStorage(ctx), a.startWarnings())
	a.informers.StartWithContext(ctx)
	return err
}

// follow calls sync for each object that is added or changed, one at a time,
// and again after an error. It returns a way to ask for all of them again.
func follow[T any](ctx context.Context, informer cache.SharedIndexInformer, sync func(context.Context, T) error) (again func(), err error) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	context.AfterFunc(ctx, queue.ShutDown)
	enqueue := func(object any) {
		if key, err := cache.MetaNamespaceKeyFunc(object); err == nil {
			queue.Add(key)
		}
	}
	step := func(key string) {
		defer queue.Done(key)
		object, exists, _ := informer.GetStore().GetByKey(key)
		if !exists {
			queue.Forget(key)
		} else if err := sync(ctx, object.(T)); err != nil {
			if !apierrors.IsConflict(err) {
				klog.ErrorS(err, "An add-on will try again", "object", key)
			}
			queue.AddRateLimited(key)
		} else {
			queue.Forget(key)
		}
	}
	go func() {
		for key, stopped := queue.Get(); !stopped; key, stopped = queue.Get() {
			step(key)
		}
	}()
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) }})
	return func() {
		for _, key := range informer.GetStore().ListKeys() {
			queue.Add(key)
		}
	}, err
}
