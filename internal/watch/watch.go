// Package watch detects the user's saves for `seatrial test --watch`. A filesystem event
// only triggers a scan that compares contents, so it does not matter how an editor saves.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/seatrial/seatrial/internal/sys/host"
)

const (
	// A scan starts when there has been no event for debounceDelay, or after maxDebounce of constant events.
	debounceDelay = 100 * time.Millisecond
	maxDebounce   = 2 * time.Second
)

// Watcher follows a scope through runs. For each, call Begin, perhaps Prepared,
// End, and then Await unless End has found saves.
type Watcher struct {
	notify *fsnotify.Watcher
	// eventScope is the scope, with the files that its links lead to.
	eventScope atomic.Pointer[Scope]
	// events is signalled for each relevant event, and scanned after the scan that follows.
	events, scanned chan struct{}
	// debouncing is held during a burst of events.
	debouncing sync.Mutex

	mu      sync.Mutex
	scope   *Scope
	watched map[string]fs.FileInfo
	failure error
	// base is what the last run read, with the changes that have been handled since. latest is the last scan.
	base, latest snapshot
	// modified has the sources that were seen with another content during the run, which may have read that.
	modified map[string]bool
	history  history
}

// New returns a watcher that must be closed.
func New() (*Watcher, error) {
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", host.ExplainWatchLimit(err))
	}
	w := &Watcher{
		notify: notify, events: make(chan struct{}, 1), scanned: make(chan struct{}, 1),
		watched: map[string]fs.FileInfo{}, history: history{files: map[string]*fileHistory{}},
	}
	go w.listen()
	go w.debounce()
	return w, nil
}

// Close ends the watch.
func (w *Watcher) Close() { _ = w.notify.Close() }

// Begin notes what the files hold, before a run reads them.
func (w *Watcher) Begin(scope Scope) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.scope = scope.resolved()
	w.eventScope.Store(w.scope)
	w.rescan()
	w.base = maps.Clone(w.latest)
	w.modified = map[string]bool{}
	w.history.run++
	return w.failure
}

// Prepared accepts what `prepare` has written, since the run has yet to read it.
func (w *Watcher) Prepared() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rescan()
	clear(w.modified)
	for _, path := range w.base.changesTo(w.latest) {
		if w.history.writtenByPrepare(path, !w.base.has(path)) {
			w.base.copyFrom(w.latest, path)
		}
	}
}

// End returns the files that may have been saved during the run, and those that
// count as outputs of the runs from now on.
func (w *Watcher) End() (saves, outputs []string) {
	w.debouncing.Lock()
	defer w.debouncing.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rescan()
	for _, path := range w.base.changesTo(w.latest) {
		w.modified[path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(w.modified)) {
		if maybeSave, newOutput := w.history.duringRun(path, !w.base.has(path)); maybeSave {
			saves = append(saves, path)
		} else if newOutput {
			outputs = append(outputs, path)
		}
	}
	w.base = maps.Clone(w.latest)
	return saves, outputs
}

// Await returns the next files that are saved. One that ends in lastPrinted is a
// copy of our own output, as from tee.
func (w *Watcher) Await(ctx context.Context, lastPrinted string) ([]string, error) {
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-w.scanned:
			if saves, err := w.saves(lastPrinted); len(saves) > 0 || err != nil {
				return saves, err
			}
		}
	}
}

func (w *Watcher) saves(lastPrinted string) ([]string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	changed := w.base.changesTo(w.latest)
	for path, file := range w.history.files {
		if file.uncertain && w.base[path].touchedIn(w.latest[path]) {
			changed = append(changed, path)
		}
	}
	var saves []string
	for _, path := range changed {
		if w.latest.has(path) && endsWith(path, lastPrinted) {
			w.history.of(path).output = true
		} else if w.history.betweenRuns(path, w.base[path].grewIn(w.latest[path])) {
			saves = append(saves, path)
		}
	}
	w.base = maps.Clone(w.latest)
	return saves, w.failure
}

// listen takes no lock: fsnotify may hold its own until an error has been received.
func (w *Watcher) listen() {
	defer close(w.events)
	for {
		select {
		case event, open := <-w.notify.Events:
			if !open {
				return
			}
			if w.eventScope.Load().concerns(event.Name) {
				signal(w.events)
			}
		case _, open := <-w.notify.Errors:
			if !open {
				return
			}
			signal(w.events) // Events may have been lost.
		}
	}
}

// debounce scans once after each burst of events.
func (w *Watcher) debounce() {
	for range w.events {
		w.awaitEndOfBurst()
		w.recordModified()
		signal(w.scanned)
	}
}

func (w *Watcher) awaitEndOfBurst() {
	w.debouncing.Lock()
	defer w.debouncing.Unlock()
	for began := time.Now(); time.Since(began) < maxDebounce; {
		select {
		case _, open := <-w.events:
			if !open {
				return
			}
		case <-time.After(debounceDelay):
			return
		}
	}
}

func (w *Watcher) recordModified() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rescan()
	for _, path := range w.base.changesTo(w.latest) {
		// A file that is missing or empty is in the middle of being written.
		if w.base.has(path) && w.latest.has(path) && w.latest[path].info.Size() > 0 && isSource(path) {
			w.modified[path] = true
		}
	}
}

// rescan reads the scope again, and updates the set of watched folders.
func (w *Watcher) rescan() {
	// fsnotify would go on knowing a moved folder by its old name.
	w.unwatch(func(dir string) bool {
		now, err := os.Stat(dir)
		return err != nil || !os.SameFile(now, w.watched[dir])
	})
	entered := map[string]bool{}
	pass := scan{Scope: w.scope, earlier: w.latest, found: snapshot{}, walked: map[string]bool{}, enter: func(dir string) {
		info, err := os.Stat(dir)
		if entered[dir] || err != nil {
			return
		}
		entered[dir] = true
		w.watched[dir] = info
		if err := w.notify.Add(dir); w.failure == nil && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE)) {
			w.failure = fmt.Errorf("cannot watch %s: %w; or leave folders out with --watch-ignore", dir, host.ExplainWatchLimit(err))
		}
	}}
	pass.run()
	w.unwatch(func(dir string) bool { return !entered[dir] })
	eventScope := *w.scope
	eventScope.Roots = slices.Concat(eventScope.Roots, pass.targets)
	w.eventScope.Store(&eventScope)
	w.latest = pass.found
}

func (w *Watcher) unwatch(stale func(dir string) bool) {
	for dir := range w.watched {
		if stale(dir) {
			_ = w.notify.Remove(dir) // It goes by itself with its folder.
			delete(w.watched, dir)
		}
	}
}

func signal(listener chan<- struct{}) {
	select {
	case listener <- struct{}{}:
	default:
	}
}
