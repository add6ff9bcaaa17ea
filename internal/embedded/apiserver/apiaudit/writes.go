package apiaudit

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/objectsize"
	"github.com/seatrial/seatrial/internal/embedded/idle"
	"github.com/seatrial/seatrial/internal/journal/diff"
)

// These bound memory when writes come faster than anyone fetches them.
const (
	maxWrites = 20_000
	// maxBytes is for the changes of the writes that are kept.
	maxBytes = 16 << 20
	// maxPendingBytes is for the objects that have yet to be compared.
	maxPendingBytes = 16 << 20
)

// pendingWrite keeps its objects as they are, since comparing them would hold up the request.
type pendingWrite struct {
	journal.Write
	dryRun bool
	// before and after are nil where there is no object. Built-in objects are in their internal version.
	before, after runtime.Object
	kind          schema.GroupVersionKind
	converters    admission.ObjectInterfaces
}

// versioned converts an object to the version in which it was written.
func (p pendingWrite) versioned(object runtime.Object) (runtime.Object, error) {
	return admission.ConvertToGVK(object, p.kind, p.converters)
}

func (p pendingWrite) withChanges() journal.Write {
	before, after := p.fieldsOf(p.before), p.fieldsOf(p.after)
	p.Changes, p.Owners = diff.Objects(before, after, p.Resource == "secrets"), diff.Owners(before, after)
	return p.Write
}

// fieldsOf returns nil for no object, and for one that cannot be converted.
func (p pendingWrite) fieldsOf(object runtime.Object) map[string]any {
	if object == nil {
		return nil
	}
	if custom, isCustom := object.(runtime.Unstructured); isCustom {
		return custom.UnstructuredContent()
	}
	versioned, err := p.versioned(object)
	if err != nil {
		return nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(versioned)
	if err != nil {
		return nil
	}
	return fields
}

// writeLog numbers writes, and keeps them only while someone is reading the journal.
type writeLog struct {
	// wantedUntil is in Unix nanoseconds.
	wantedUntil atomic.Int64

	mu sync.Mutex
	// first is the number of kept[0].
	first int
	kept  []*keptWrite
	// These are the sums of those of kept.
	bytes, pendingBytes int64
	// expiry drops all writes once the last reader has gone.
	expiry *time.Timer
}

type keptWrite struct {
	time        time.Time
	withChanges func() journal.Write
	// The log's lock guards these. A write has pendingBytes until it is compared, then bytes, and neither once it is dropped.
	bytes, pendingBytes int64
}

func (l *writeLog) wanted() bool { return time.Now().UnixNano() < l.wantedUntil.Load() }

// skipUnlessWanted reports whether nobody is reading. A write then still takes a number, so that a later reader learns of the gap.
func (l *writeLog) skipUnlessWanted() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wanted() {
		return false
	}
	l.dropAll()
	l.first++
	return true
}

// add compares the objects at once if too many are waiting for that, which slows the writer down.
func (l *writeLog) add(write pendingWrite) {
	if l.skipUnlessWanted() {
		return
	}
	kept := &keptWrite{
		time: write.Time, withChanges: sync.OnceValue(write.withChanges),
		pendingBytes: 1 + objectsize.Of(write.before) + objectsize.Of(write.after),
	}
	l.mu.Lock()
	for len(l.kept) > 0 && (len(l.kept) >= maxWrites || time.Since(l.kept[0].time) > journal.Retention) {
		l.dropOldest()
	}
	l.kept = append(l.kept, kept)
	l.pendingBytes += kept.pendingBytes
	tooMany := l.pendingBytes > maxPendingBytes
	l.mu.Unlock()
	if tooMany {
		l.compare(kept)
	}
}

// compare returns a write with its changes, and lets go of its objects.
func (l *writeLog) compare(kept *keptWrite) journal.Write {
	write := kept.withChanges()
	l.mu.Lock()
	defer l.mu.Unlock()
	if kept.pendingBytes > 0 {
		l.pendingBytes -= kept.pendingBytes
		kept.bytes, kept.pendingBytes = write.Bytes(), 0
		l.bytes += kept.bytes
	}
	for l.bytes > maxBytes {
		l.dropOldest()
	}
	return write
}

// dropOldest must be called with the lock held, as must dropAll.
func (l *writeLog) dropOldest() {
	oldest := l.kept[0]
	l.bytes -= oldest.bytes
	l.pendingBytes -= oldest.pendingBytes
	oldest.bytes, oldest.pendingBytes = 0, 0
	l.kept[0] = nil
	l.kept = l.kept[1:]
	l.first++
}

func (l *writeLog) dropAll() {
	idle.NoteGarbage(l.bytes + l.pendingBytes)
	for len(l.kept) > 0 {
		l.dropOldest()
	}
	l.kept = nil
}

func (l *writeLog) expire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.wanted() {
		l.dropAll()
	}
}

// page returns the writes from the number after on. If that is negative it returns none, and only the next number.
func (l *writeLog) page(after int) journal.Page {
	l.mu.Lock()
	l.wantedUntil.Store(time.Now().Add(journal.Retention).UnixNano())
	if l.expiry == nil {
		l.expiry = time.AfterFunc(journal.Retention, l.expire)
	}
	l.expiry.Reset(journal.Retention)
	page := journal.Page{Next: l.first + len(l.kept)}
	var wanted []*keptWrite
	if after >= 0 {
		page.Gap = after < l.first
		start := min(max(after-l.first, 0), len(l.kept))
		wanted = slices.Clone(l.kept[start:])
	}
	l.mu.Unlock()

	for _, write := range wanted {
		page.Writes = append(page.Writes, l.compare(write))
	}
	return page
}
