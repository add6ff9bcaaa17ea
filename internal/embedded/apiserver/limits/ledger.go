package limits

import (
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// deletionKeptFor is how long a deletion is remembered, for an earlier write that is recorded after it.
const deletionKeptFor = 30 * time.Second

// ledger knows the size of each object, and who is to answer for it.
type ledger struct {
	limit int64

	mu      sync.Mutex
	objects map[objectKey]entry
	shares  map[holder]share
	total   int64
	status  journal.StoreStatus
}

type objectKey struct {
	resource schema.GroupResource
	key      string
}

type entry struct {
	revision uint64
	// bytes is zero for an object that was deleted.
	bytes int64
	// writer created the object, or was the last to double its size.
	writer string
	// expires is zero if it never does.
	expires time.Time
}

type holder struct {
	writer   string
	resource schema.GroupResource
}

type share struct{ objects, bytes int64 }

func newLedger(limit int64) *ledger {
	return &ledger{limit: limit, objects: map[objectKey]entry{}, shares: map[holder]share{}}
}

// put records a write, unless it has a later one. It returns the size of the version that was replaced, and false if nothing changed.
func (l *ledger) put(key objectKey, written entry) (replaced int64, changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.objects[key]
	if written.revision <= old.revision {
		return written.bytes, written.revision < old.revision
	}
	if written.bytes < 2*old.bytes {
		written.writer = old.writer
	}
	l.count(key, old, -1)
	l.count(key, written, 1)
	l.objects[key] = written
	return old.bytes, true
}

func (l *ledger) count(key objectKey, e entry, sign int64) {
	if e.bytes == 0 {
		return
	}
	who := holder{e.writer, key.resource}
	held := l.shares[who]
	held.objects += sign
	held.bytes += sign * e.bytes
	l.total += sign * e.bytes
	l.shares[who] = held
	if held.objects == 0 {
		delete(l.shares, who)
	}
}

// expire forgets deletions, and the objects that etcd deletes by itself.
func (l *ledger) expire(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.objects, func(key objectKey, e entry) bool {
		expired := !e.expires.IsZero() && now.After(e.expires)
		if expired {
			l.count(key, e, -1)
		}
		return expired
	})
}

func (l *ledger) bytesOf(resource schema.GroupResource) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	var bytes int64
	for who, held := range l.shares {
		if who.resource == resource {
			bytes += held.bytes
		}
	}
	return bytes
}

func (l *ledger) isFull() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total >= l.limit
}

// admit refuses a write that would add to a full store. All but the largest share may
// grow by a further eighth of the limit, so that tests can go on beside a leak.
func (l *ledger) admit(key objectKey, writer string, bytes int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.total < l.limit || bytes <= l.objects[key].bytes {
		return nil
	}
	var largest holder
	for who, held := range l.shares {
		if held.bytes > l.shares[largest].bytes {
			largest = who
		}
	}
	if l.total < l.limit+l.limit/8 && largest != (holder{writer, key.resource}) {
		return nil
	}
	held := l.shares[largest]
	message := fmt.Sprintf("the embedded cluster is full: %s wrote %d %s, which take %d of its %d MiB for objects; "+
		"delete them, or use another provider if the tests need so many",
		largest.writer, held.objects, largest.resource, min(held.bytes, l.limit)>>20, l.limit>>20)
	l.status = journal.StoreStatus{Refused: time.Now(), Message: message}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusInsufficientStorage, Message: message,
	}}
}

func (l *ledger) currentStatus() journal.StoreStatus {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}
