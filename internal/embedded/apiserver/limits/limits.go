// Package limits bounds the memory that the API server and etcd take for objects, however fast and
// large the writes are. Kubernetes keeps the old versions of objects for a time, and this package
// also limits their bytes. It refuses new objects when the current ones are too large.
package limits

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/embedded/idle"
	"github.com/seatrial/seatrial/internal/embedded/upstream/watchcache"
)

const (
	// eventOverhead is what a watch cache keeps for a change besides the object: its labels, its fields and a snapshot.
	eventOverhead = 3 << 10
	// keptFor is how long a large history is kept, so that a cluster is small again after a minute's rest.
	keptFor        = 45 * time.Second
	expiryInterval = 5 * time.Second
)

// Budget is in bytes of decoded objects.
type Budget struct {
	// History is for old versions. The watch caches share one such amount, and etcd has another.
	History int64
	// Objects is for current versions, of which the control plane has about four copies.
	Objects int64
}

// DefaultBudget keeps a cluster with a hot loop under a gigabyte.
func DefaultBudget() Budget { return Budget{History: 48 << 20, Objects: 256 << 20} }

// Writer is who made a request.
type Writer struct {
	Name string
	// IsCluster says that it is one of Kubernetes' own components.
	IsCluster bool
}

// Limiter holds one API server and its etcd to a budget. The server must be wrapped with Storage and ServeStatus.
type Limiter struct {
	budget   Budget
	writerOf func(context.Context) Writer
	objects  *ledger
	// written holds a value after a write was sent to etcd.
	written chan struct{}

	mu        sync.Mutex
	resources map[schema.GroupResource]*resource
	// cachedBytes is the sum of the resources' histories.
	cachedBytes int64
	etcd        history
}

// resource is guarded by the Limiter's lock.
type resource struct {
	history
	// caches has one for each version that is served.
	caches []*watchcache.Cache
	// Writes wait until the caches have the revision awaited. It takes the value
	// of next each time that sinceNext has grown to an eighth of the budget.
	awaited, next uint64
	sinceNext     int64
}

// New takes a function that names the writer of a request.
func New(budget Budget, writerOf func(context.Context) Writer) *Limiter {
	return &Limiter{
		budget: budget, writerOf: writerOf, objects: newLedger(budget.Objects),
		written: make(chan struct{}, 1), resources: map[schema.GroupResource]*resource{},
	}
}

func (l *Limiter) register(name schema.GroupResource, cache *watchcache.Cache) (unregister func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.resources[name]
	if r == nil {
		r = &resource{}
		l.resources[name] = r
	}
	r.caches = append(r.caches, cache)
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		r.caches = slices.DeleteFunc(slices.Clone(r.caches), func(other *watchcache.Cache) bool { return other == cache })
		if len(r.caches) == 0 {
			l.cachedBytes -= r.bytes
			delete(l.resources, name)
		}
	})
}

// record takes a write that stored an object of one size and made an old version of another.
// The writer does the trimming itself, so that this cannot fall behind.
func (l *Limiter) record(name schema.GroupResource, revision uint64, stored, replaced int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.etcd.add(change{revision, now, replaced})
	if l.etcd.bytes > l.budget.History {
		l.etcd.shrinkTo(l.budget.History*7/8, now)
	}
	r := l.resources[name]
	if r == nil {
		return
	}
	bytes := (replaced + eventOverhead) * int64(len(r.caches))
	r.add(change{revision, now, bytes})
	l.cachedBytes += bytes
	r.sinceNext += max(stored, replaced) + eventOverhead
	if r.sinceNext > l.budget.History/8 {
		r.awaited, r.next, r.sinceNext = r.next, revision, 0
	}
	// The resource with the most history gives some up, so a hot loop costs the others none of theirs.
	for l.cachedBytes > l.budget.History {
		largest := slices.MaxFunc(slices.Collect(maps.Values(l.resources)), func(a, b *resource) int { return int(a.bytes - b.bytes) })
		l.trimCaches(largest, largest.shrinkTo(largest.bytes*7/8, now))
	}
}

// trimCaches follows a resource's history, once that has shrunk. It must be called with the lock held.
func (l *Limiter) trimCaches(r *resource, freed int64) {
	if freed == 0 {
		return
	}
	l.cachedBytes -= freed
	for _, cache := range r.caches {
		cache.Trim(r.horizon)
	}
	idle.NoteGarbage(freed)
}

// cachesAreBehind reports whether changes of a resource are piling up on their way from etcd to its caches.
func (l *Limiter) cachesAreBehind(name schema.GroupResource) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.resources[name]
	if r == nil || r.awaited == 0 {
		return false
	}
	if slices.ContainsFunc(r.caches, func(cache *watchcache.Cache) bool { return cache.IsBehind(r.awaited) }) {
		return true
	}
	r.awaited = 0
	return false
}

// Run frees what a busy time has left behind, until ctx ends.
func (l *Limiter) Run(ctx context.Context) {
	ticker := time.NewTicker(expiryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			l.expire(now)
		}
	}
}

func (l *Limiter) expire(now time.Time) {
	l.objects.expire(now)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.etcd.expire(l.budget.History/16, now.Add(-keptFor))
	for _, r := range l.resources {
		l.trimCaches(r, r.expire(l.budget.History/16, now.Add(-keptFor)))
		for _, cache := range r.caches {
			cache.ReleaseOldPins()
		}
	}
}
