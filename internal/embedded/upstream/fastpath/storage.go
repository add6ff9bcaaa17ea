package fastpath

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/stores"
)

// cacheFillLimit is how long the server would tell a client to stay away.
const cacheFillLimit = time.Second

// SkipCacheWaits returns next, with stores that do not make clients wait for the watch cache.
func SkipCacheWaits(next generic.RESTOptionsGetter) generic.RESTOptionsGetter {
	return stores.Wrap(next, func(cached storage.Interface, from stores.Origin) (storage.Interface, func()) {
		store := &directStore{Interface: cached, openEtcd: func() (storage.Interface, factory.DestroyFunc, error) {
			return generic.NewRawStorage(from.Config, from.NewObject, from.NewList, from.Prefix)
		}}
		return store, store.closeEtcd
	})
}

// directStore is a cached store with a second way to etcd. It opens that on its first list, since most resources never have one.
type directStore struct {
	storage.Interface
	openEtcd func() (storage.Interface, factory.DestroyFunc, error)

	once        sync.Once
	etcd        storage.Interface
	destroyEtcd factory.DestroyFunc
}

// Unwrap returns the cached store.
func (s *directStore) Unwrap() storage.Interface { return s.Interface }

// GetList has etcd answer a list that must be current. The cache would first ask etcd
// whether it is up to date, which it does at most ten times a second.
func (s *directStore) GetList(ctx context.Context, key string, options storage.ListOptions, list runtime.Object) error {
	if options.ResourceVersion == "" {
		s.once.Do(func() { s.etcd, s.destroyEtcd, _ = s.openEtcd() }) // After a failure the cache answers.
		if s.etcd != nil {
			return s.etcd.GetList(ctx, key, options, list)
		}
	}
	return retryWhileCacheFills(ctx, func() error { return s.Interface.GetList(ctx, key, options, list) })
}

func (s *directStore) Watch(ctx context.Context, key string, options storage.ListOptions) (watch.Interface, error) {
	var watcher watch.Interface
	err := retryWhileCacheFills(ctx, func() error {
		var err error
		watcher, err = s.Interface.Watch(ctx, key, options)
		return err
	})
	return watcher, err
}

func (s *directStore) closeEtcd() {
	// This waits for an opening under way, and prevents a later one.
	s.once.Do(func() {})
	if s.destroyEtcd != nil {
		s.destroyEtcd()
	}
}

// retryWhileCacheFills waits for a new resource's cache, which fills in milliseconds
// but until then tells clients to come back in a second.
func retryWhileCacheFills(ctx context.Context, read func() error) error {
	var err error
	retryFor(ctx, cacheFillLimit, func() bool {
		err = read()
		return !apierrors.IsTooManyRequests(err)
	})
	return err
}
