package limits

import (
	"context"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/objectsize"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/stores"
	"github.com/seatrial/seatrial/internal/embedded/upstream/watchcache"
)

const (
	// objectOverhead stands for an object's entries in indexes and in the controllers' caches.
	objectOverhead = 1 << 10
	// crdBytes is what any CRD counts as. Those of one large operator may take more than the whole budget, and are no leak.
	crdBytes = 64 << 10
	// maxPins is how many unfinished lists of a resource outlast its history.
	maxPins         = 32
	catchUpInterval = 2 * time.Millisecond
)

var crds = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}

// Storage returns next, with stores that keep to the budget.
func (l *Limiter) Storage(next generic.RESTOptionsGetter) generic.RESTOptionsGetter {
	return stores.Wrap(next, func(inner storage.Interface, from stores.Origin) (storage.Interface, func()) {
		store := &limitedStore{Interface: inner, limiter: l, resource: from.Config.GroupResource, cache: watchcache.Of(inner)}
		if store.cache == nil {
			return store, func() {}
		}
		return store, l.register(store.resource, store.cache)
	})
}

type limitedStore struct {
	storage.Interface
	limiter  *Limiter
	resource schema.GroupResource
	// cache is nil if the API server's flags turn it off.
	cache *watchcache.Cache
}

func (s *limitedStore) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	if err := s.admit(ctx, key, object); err != nil {
		return err
	}
	if err := s.send(ctx, func() error { return s.Interface.Create(ctx, key, object, out, ttl) }); err != nil {
		return err
	}
	s.recordStored(ctx, key, out, ttl)
	return nil
}

func (s *limitedStore) GuaranteedUpdate(
	ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, cached runtime.Object,
) error {
	var lifetime uint64
	admitted := func(old runtime.Object, response storage.ResponseMeta) (runtime.Object, *uint64, error) {
		object, ttl, err := update(old, response)
		if err != nil {
			return nil, nil, err
		}
		if ttl != nil {
			lifetime = *ttl
		}
		// Kubernetes must be able to report on the objects that exist.
		if response.ResourceVersion != 0 && s.limiter.writerOf(ctx).IsCluster {
			return object, ttl, nil
		}
		return object, ttl, s.admit(ctx, key, object)
	}
	err := s.send(ctx, func() error {
		return s.Interface.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions, admitted, cached)
	})
	if err != nil {
		return err
	}
	s.recordStored(ctx, key, out, lifetime)
	return nil
}

func (s *limitedStore) Delete(
	ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, cached runtime.Object, options storage.DeleteOptions,
) error {
	err := s.send(ctx, func() error { return s.Interface.Delete(ctx, key, out, preconditions, validate, cached, options) })
	if err != nil {
		return err
	}
	revision := s.revisionOf(out)
	s.limiter.objects.put(objectKey{s.resource, key}, entry{revision: revision, expires: time.Now().Add(deletionKeptFor)})
	// The event of a deletion has a second copy of the object.
	s.limiter.record(s.resource, revision, 0, 2*objectsize.Of(out))
	return nil
}

// send holds a write back while the caches are far behind, since etcd's client queues their events without limit.
func (s *limitedStore) send(ctx context.Context, write func() error) error {
	if s.limiter.cachesAreBehind(s.resource) {
		caughtUp := func(context.Context) (bool, error) { return !s.limiter.cachesAreBehind(s.resource), nil }
		if err := wait.PollUntilContextCancel(ctx, catchUpInterval, false, caughtUp); err != nil {
			return err
		}
	}
	err := write()
	// A write that fails is in etcd's log too.
	select {
	case s.limiter.written <- struct{}{}:
	default:
	}
	return err
}

// admit accepts every write of an object that is being deleted, so that a full store can be emptied.
func (s *limitedStore) admit(ctx context.Context, key string, object runtime.Object) error {
	if !s.limiter.objects.isFull() {
		return nil
	}
	if metadata, err := meta.Accessor(object); err == nil && metadata.GetDeletionTimestamp() != nil {
		return nil
	}
	return s.limiter.objects.admit(objectKey{s.resource, key}, s.limiter.writerOf(ctx).Name, s.charge(objectsize.Of(object)))
}

// charge returns what an object of a size counts as.
func (s *limitedStore) charge(size int64) int64 {
	if s.resource == crds {
		return crdBytes
	}
	return size + objectOverhead
}

func (s *limitedStore) recordStored(ctx context.Context, key string, object runtime.Object, ttl uint64) {
	size := objectsize.Of(object)
	written := entry{revision: s.revisionOf(object), bytes: s.charge(size), writer: s.limiter.writerOf(ctx).Name}
	if ttl > 0 {
		written.expires = time.Now().Add(time.Duration(ttl) * time.Second)
	}
	replaced, changed := s.limiter.objects.put(objectKey{s.resource, key}, written)
	if !changed {
		return
	}
	if s.resource == crds && replaced > 0 {
		replaced = size
	}
	s.limiter.record(s.resource, written.revision, size, replaced)
}

// revisionOf returns zero if the caller did not ask for the stored object.
func (s *limitedStore) revisionOf(object runtime.Object) uint64 {
	revision, _ := s.Versioner().ObjectResourceVersion(object)
	return revision
}

func (s *limitedStore) Watch(ctx context.Context, key string, options storage.ListOptions) (watch.Interface, error) {
	if s.cache == nil {
		return s.Interface.Watch(ctx, key, options)
	}
	return s.cache.Watch(ctx, s.Interface, key, options)
}

// GetList lets a list be continued for as long as on a stock cluster, even if etcd is compacted meanwhile.
func (s *limitedStore) GetList(ctx context.Context, key string, options storage.ListOptions, list runtime.Object) error {
	if s.cache == nil {
		return s.Interface.GetList(ctx, key, options, list)
	}
	bytes := s.limiter.objects.bytesOf(s.resource)
	getList := s.Interface.GetList
	// The fast path through etcd makes four copies of each object, and the cache makes none.
	if bytes > s.limiter.budget.Objects/16 && options.Recursive && s.ReadinessCheck() == nil {
		getList = s.cache.GetList
	}
	err := getList(ctx, key, options, list)
	if apierrors.IsResourceExpired(err) {
		return s.cache.GetList(ctx, key, options, list)
	}
	if err != nil {
		return err
	}
	if page, err := meta.ListAccessor(list); err == nil && options.Predicate.Continue == "" && page.GetContinue() != "" {
		revision, _ := strconv.ParseUint(page.GetResourceVersion(), 10, 64) // The store has just formatted it.
		// At worst, each pin keeps an old version of every object.
		affordable := s.limiter.budget.History / max(1, bytes)
		s.cache.Pin(revision, int(min(max(1, affordable), maxPins)))
	}
	return nil
}
