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
	"github.com/seatrial/seatrial/internal/journal/diff"
)

// maxWrites bounds memory when writes come faster than anyone fetches them.
const maxWrites = 20_000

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
}

type keptWrite struct {
	time        time.Time
	withChanges func() journal.Write
}

func (l *writeLog) wanted() bool { return time.Now().UnixNano() < l.wantedUntil.Load() }

// skipUnlessWanted reports whether nobody is reading. A write then still takes a number, so that a later reader learns of the gap.
func (l *writeLog) skipUnlessWanted() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wanted() {
		return false
	}
	l.first += len(l.kept) + 1
	l.kept = nil
	return true
}

func (l *writeLog) add(write pendingWrite) {
	if l.skipUnlessWanted() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.kept) > 0 && (len(l.kept) >= maxWrites || time.Since(l.kept[0].time) > journal.Retention) {
		l.kept[0] = nil
		l.kept = l.kept[1:]
		l.first++
	}
	l.kept = append(l.kept, &keptWrite{time: write.Time, withChanges: sync.OnceValue(write.withChanges)})
}

// page returns the writes from the number after on. If that is negative it returns none, and only the next number.
func (l *writeLog) page(after int) journal.Page {
	l.mu.Lock()
	l.wantedUntil.Store(time.Now().Add(journal.Retention).UnixNano())
	page := journal.Page{Next: l.first + len(l.kept)}
	var wanted []*keptWrite
	if after >= 0 {
		page.Gap = after < l.first
		start := min(max(after-l.first, 0), len(l.kept))
		wanted = slices.Clone(l.kept[start:])
	}
	l.mu.Unlock()

	for _, write := range wanted {
		page.Writes = append(page.Writes, write.withChanges())
	}
	return page
}
