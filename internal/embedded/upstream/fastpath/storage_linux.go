package fastpath

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/kube"
)

// Storage keeps clients from waiting for the watch cache.
type Storage struct{ generic.RESTOptionsGetter }

// GetRESTOptions is called once for each resource.
func (d Storage) GetRESTOptions(resource schema.GroupResource, example k8sruntime.Object) (generic.RESTOptions, error) {
	options, err := d.RESTOptionsGetter.GetRESTOptions(resource, example)
	decorate := options.Decorator
	options.Decorator = func(config *storagebackend.ConfigForResource, prefix string, key func(k8sruntime.Object) (string, error), newObject, newList func() k8sruntime.Object,
		attributes storage.AttrFunc, trigger storage.IndexerFuncs, indexers *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		cached, destroy, err := decorate(config, prefix, key, newObject, newList, attributes, trigger, indexers)
		if err != nil {
			return nil, nil, err
		}
		store := &directStore{Interface: cached, open: func() (storage.Interface, factory.DestroyFunc, error) {
			return generic.NewRawStorage(config, newObject, newList, prefix)
		}}
		return store, func() { store.close(); destroy() }, nil
	}
	return options, err
}

// directStore connects to etcd on its first list, since most resources never have one.
type directStore struct {
	storage.Interface
	open func() (storage.Interface, factory.DestroyFunc, error)

	once    sync.Once
	etcd    storage.Interface
	destroy factory.DestroyFunc
}

// GetList has etcd answer a list that must be current. The cache would first ask etcd
// whether it is, which it does at most ten times a second.
func (s *directStore) GetList(ctx context.Context, key string, options storage.ListOptions, list k8sruntime.Object) error {
	if options.ResourceVersion == "" {
		s.once.Do(func() { s.etcd, s.destroy, _ = s.open() }) // after a failure the cache serves
		if s.etcd != nil {
			return s.etcd.GetList(ctx, key, options, list)
		}
	}
	return onceFilled(ctx, func() error { return s.Interface.GetList(ctx, key, options, list) })
}

func (s *directStore) Watch(ctx context.Context, key string, options storage.ListOptions) (changes watch.Interface, err error) {
	err = onceFilled(ctx, func() (err error) {
		changes, err = s.Interface.Watch(ctx, key, options)
		return err
	})
	return changes, err
}

// onceFilled waits out a new kind's cache, which takes milliseconds to fill but
// tells clients to come back in a second.
func onceFilled(ctx context.Context, read func() error) (err error) {
	retryFor(ctx, time.Second, func() bool {
		err = read()
		return !apierrors.IsTooManyRequests(err)
	})
	return err
}

func retryFor(ctx context.Context, limit time.Duration, try func() (done bool)) {
	deadline := time.Now().Add(limit)
	_ = kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) { return try() || time.Now().After(deadline), nil })
}

func (s *directStore) close() {
	if s.once.Do(func() {}); s.destroy != nil {
		s.destroy()
	}
}
