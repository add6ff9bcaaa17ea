package addons

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// controller calls sync for each object of type T that is added or changed,
// one at a time, and again after an error.
type controller[T any] struct {
	store cache.Store
	queue workqueue.TypedRateLimitingInterface[string]
	sync  func(context.Context, T) error
}

// startController runs a controller until ctx ends.
func startController[T any](
	ctx context.Context, informer cache.SharedIndexInformer, sync func(context.Context, T) error,
) (*controller[T], error) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	context.AfterFunc(ctx, queue.ShutDown)
	c := &controller[T]{store: informer.GetStore(), queue: queue, sync: sync}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    c.enqueue,
		UpdateFunc: func(_, object any) { c.enqueue(object) },
	})
	if err != nil {
		return nil, err
	}
	go c.run(ctx)
	return c, nil
}

func (c *controller[T]) enqueue(object any) {
	if key, err := cache.MetaNamespaceKeyFunc(object); err == nil {
		c.queue.Add(key)
	}
}

func (c *controller[T]) enqueueAll() {
	for _, key := range c.store.ListKeys() {
		c.queue.Add(key)
	}
}

func (c *controller[T]) run(ctx context.Context) {
	for {
		key, stopped := c.queue.Get()
		if stopped {
			return
		}
		c.process(ctx, key)
	}
}

func (c *controller[T]) process(ctx context.Context, key string) {
	defer c.queue.Done(key)
	object, exists, _ := c.store.GetByKey(key) // A store in memory does not fail.
	if !exists {
		c.queue.Forget(key)
		return
	}
	if err := c.sync(ctx, object.(T)); err != nil {
		if !apierrors.IsConflict(err) {
			klog.ErrorS(err, "An add-on will try again", "object", key)
		}
		c.queue.AddRateLimited(key)
		return
	}
	c.queue.Forget(key)
}
