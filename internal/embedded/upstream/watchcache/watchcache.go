// Package watchcache lets the API server's watch cache forget its history. Upstream keeps
// 75 s of a resource's changes, whatever their size, and drops them only for newer ones.
// It has no setting for that, so this package reaches its fields by reflection.
package watchcache

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/cacher"
	"k8s.io/apiserver/pkg/storage/cacher/store"
)

// Cache is the watch cache of one resource, in one version.
type Cache struct {
	cached *cacher.CacheDelegator
	// snapshots is nil if the feature ListFromCacheSnapshot is off.
	snapshots *snapshots

	// lock is upstream's, and guards these fields of upstream's. The events are a ring.
	lock       *sync.RWMutex
	revision   *uint64
	objects    *store.WatchCacheStorage
	events     reflect.Value
	start, end *int
	hasDropped *bool

	// mu keeps Trim from running between a look at dropped and the start of a watch.
	mu      sync.RWMutex
	dropped droppedEvents
	// trimmedTo is where Trim left start. If that has moved, upstream has dropped events too.
	trimmedTo int
}

// Of returns the cache of a store that is not in use yet, or nil if it has none.
// A wrapper around the cached store must have the method Unwrap.
func Of(wrapped storage.Interface) *Cache {
	if wrapper, isWrapper := wrapped.(interface{ Unwrap() storage.Interface }); isWrapper {
		return Of(wrapper.Unwrap())
	}
	cached, isCached := wrapped.(*cacher.CacheDelegator)
	if !isCached {
		return nil
	}
	inner := field(field(reflect.ValueOf(cached), "cacher"), "watchCache")
	history := field(inner, "history")
	c := &Cache{
		cached:     cached,
		lock:       address[sync.RWMutex](inner, "RWMutex"),
		revision:   address[uint64](inner, "resourceVersion"),
		objects:    *address[*store.WatchCacheStorage](inner, "storage"),
		events:     field(history, "cache"),
		start:      address[int](history, "startIndex"),
		end:        address[int](history, "endIndex"),
		hasDropped: address[bool](history, "removedEventSinceRelist"),
		trimmedTo:  -1,
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if stock := address[store.Snapshotter](field(inner, "storage"), "snapshots"); *stock != nil {
		c.snapshots = &snapshots{Snapshotter: *stock}
		*stock = c.snapshots
	}
	return c
}

// field returns a field of the struct that pointer points to, as if it were exported.
func field(pointer reflect.Value, name string) reflect.Value {
	found := pointer.Elem().FieldByName(name)
	if !found.IsValid() {
		panic(fmt.Sprintf("%s no longer has the field %s", pointer.Type(), name))
	}
	return reflect.NewAt(found.Type(), found.Addr().UnsafePointer()).Elem()
}

func address[T any](pointer reflect.Value, name string) *T {
	return field(pointer, name).Addr().Interface().(*T)
}

func (c *Cache) slot(index int) reflect.Value { return c.events.Index(index % c.events.Len()) }

func (c *Cache) revisionAt(index int) uint64 { return field(c.slot(index), "ResourceVersion").Uint() }

// oldestStart returns the first revision from which upstream starts a watch.
func (c *Cache) oldestStart() uint64 {
	if *c.hasDropped {
		return c.revisionAt(*c.start) - 1
	}
	return c.objects.ListResourceVersion()
}

// IsBehind reports whether the cache is following etcd, and has yet to get the change with that revision.
func (c *Cache) IsBehind(revision uint64) bool {
	if c.cached.ReadinessCheck() != nil {
		return false
	}
	c.lock.RLock()
	defer c.lock.RUnlock()
	return *c.revision < revision
}

// Trim forgets the changes up to a revision. It keeps the newest, without which upstream starts no watch.
func (c *Cache) Trim(revision uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lock.Lock()
	defer c.lock.Unlock()
	if *c.start == *c.end {
		return
	}
	if *c.start != c.trimmedTo {
		c.dropped = droppedEvents{knownSince: c.oldestStart()}
	}
	for *c.start < *c.end-1 && c.revisionAt(*c.start) <= revision {
		c.dropped.add(field(c.slot(*c.start), "Key").String(), c.revisionAt(*c.start))
		c.slot(*c.start).SetZero()
		*c.start++
		*c.hasDropped = true
	}
	c.trimmedTo = *c.start
	if c.snapshots != nil {
		c.snapshots.RemoveLess(revision)
	}
}

// Watch starts a watch through next, which wraps this cache. The watch may start
// before the trimmed history, if none of what was trimmed would have reached it.
func (c *Cache) Watch(ctx context.Context, next storage.Interface, key string, options storage.ListOptions) (watch.Interface, error) {
	from, _ := strconv.ParseUint(options.ResourceVersion, 10, 64) // Upstream reports a bad one.
	if from == 0 || options.SendInitialEvents != nil && *options.SendInitialEvents {
		return next.Watch(ctx, key, options)
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	c.lock.RLock()
	if *c.start == c.trimmedTo && c.dropped.noneSince(key, from) {
		options.ResourceVersion = strconv.FormatUint(max(from, c.oldestStart()), 10)
	}
	c.lock.RUnlock()
	return next.Watch(ctx, key, options)
}

// GetList lists from the cache where it can, whatever wraps it.
func (c *Cache) GetList(ctx context.Context, key string, options storage.ListOptions, list runtime.Object) error {
	return c.cached.GetList(ctx, key, options, list)
}

// Pin keeps the objects as they were at a revision, for the later pages of a list.
// It releases the oldest pins, so that at most limit remain.
func (c *Cache) Pin(revision uint64, limit int) {
	if c.snapshots != nil {
		c.snapshots.pin(revision, limit)
	}
}

// ReleaseOldPins releases those of lists that would have expired on a stock cluster.
func (c *Cache) ReleaseOldPins() {
	if c.snapshots != nil {
		c.snapshots.releaseOldPins()
	}
}
