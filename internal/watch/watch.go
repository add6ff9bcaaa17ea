// Package watch says when the user has saved a file. Events only prompt a look
// at the files, whose contents decide, so it does not matter how an editor saves.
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
	// quiet ends a burst of saves, and longestBurst one that never falls quiet.
	quiet        = 100 * time.Millisecond
	longestBurst = 2 * time.Second
)

// Watcher follows a scope through runs. For each, call Begin, perhaps Prepared,
// End, and then Await unless End has found saves.
type Watcher struct {
	notify *fsnotify.Watcher
	// heard is the scope, with the files that its links lead to.
	heard           atomic.Pointer[Scope]
	stirred, looked chan struct{}
	// unsettled is held during a burst.
	unsettled sync.Mutex

	mu      sync.Mutex
	scope   *Scope
	watched map[string]fs.FileInfo
	failure error
	// base is what the last run read, or what has since been judged.
	base, latest snapshot
	// strayed has the sources that were seen with another content during the run, which may have read that.
	strayed map[string]bool
	authors authors
}

// New returns a watcher that must be closed.
func New() (*Watcher, error) {
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", host.ExplainWatchLimit(err))
	}
	w := &Watcher{
		notify: notify, stirred: make(chan struct{}, 1), looked: make(chan struct{}, 1),
		watched: map[string]fs.FileInfo{}, authors: authors{files: map[string]*past{}},
	}
	go w.listen()
	go w.settle()
	return w, nil
}

// Close ends the watch.
func (w *Watcher) Close() { _ = w.notify.Close() }

// Begin notes what the files hold, before a run reads them.
func (w *Watcher) Begin(scope Scope) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.scope = scope.resolved()
	w.heard.Store(w.scope)
	w.look()
	w.base, w.strayed = maps.Clone(w.latest), map[string]bool{}
	w.authors.run++
	return w.failure
}

// Prepared accepts what `prepare` has written, since the run has yet to read it.
func (w *Watcher) Prepared() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.look()
	clear(w.strayed)
	for _, path := range w.base.changesTo(w.latest) {
		if w.authors.byPrepare(path, !w.base.has(path)) {
			w.base.take(path, w.latest)
		}
	}
}

// End returns the files that may have been saved during the run, and those that
// from now on are taken for the runs' own.
func (w *Watcher) End() (saves, outputs []string) {
	w.unsettled.Lock()
	defer w.unsettled.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.look()
	for _, path := range w.base.changesTo(w.latest) {
		w.strayed[path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(w.strayed)) {
		if maybeSave, news := w.authors.duringRun(path, !w.base.has(path)); maybeSave {
			saves = append(saves, path)
		} else if news {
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
		case <-w.looked:
			if saves, err := w.saves(lastPrinted); len(saves) > 0 || err != nil {
				return saves, err
			}
		}
	}
}

func (w *Watcher) saves(lastPrinted string) (saves []string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	changed := w.base.changesTo(w.latest)
	for path, file := range w.authors.files {
		if file.doubted && w.base.has(path) && w.base[path].sum == w.latest[path].sum && !w.base[path].info.ModTime().Equal(w.latest[path].info.ModTime()) {
			changed = append(changed, path)
		}
	}
	for _, path := range changed {
		before, after := w.base[path].info, w.latest[path].info
		if after != nil && endsIn(path, lastPrinted) {
			w.authors.of(path).output = true
		} else if w.authors.betweenRuns(path, before != nil && after != nil && os.SameFile(before, after) && after.Size() > before.Size()) {
			saves = append(saves, path)
		}
	}
	w.base = maps.Clone(w.latest)
	return saves, w.failure
}

// listen takes no lock: fsnotify may hold its own until an error has been received.
func (w *Watcher) listen() {
	defer close(w.stirred)
	for {
		select {
		case event, open := <-w.notify.Events:
			if !open {
				return
			}
			if w.heard.Load().concerns(event.Name) {
				nudge(w.stirred)
			}
		case _, open := <-w.notify.Errors:
			if !open {
				return
			}
			nudge(w.stirred) // Events may have been lost.
		}
	}
}

func (w *Watcher) settle() {
	for range w.stirred {
		w.unsettled.Lock()
		for began, stirred := time.Now(), true; stirred && time.Since(began) < longestBurst; {
			select {
			case _, stirred = <-w.stirred:
			case <-time.After(quiet):
				stirred = false
			}
		}
		w.unsettled.Unlock()
		w.mu.Lock()
		w.look()
		for _, path := range w.base.changesTo(w.latest) {
			// One that is missing or empty is only being written.
			if w.base.has(path) && w.latest.has(path) && w.latest[path].info.Size() > 0 && isSource(path) {
				w.strayed[path] = true
			}
		}
		w.mu.Unlock()
		nudge(w.looked)
	}
}

// look reads the scope again, and brings the watches to its folders.
func (w *Watcher) look() {
	// fsnotify would go on knowing a moved folder by its old name.
	w.unwatch(func(dir string) bool {
		now, err := os.Stat(dir)
		return err != nil || !os.SameFile(now, w.watched[dir])
	})
	entered := map[string]bool{}
	pass := survey{Scope: w.scope, earlier: w.latest, found: snapshot{}, walked: map[string]bool{}, enter: func(dir string) {
		info, err := os.Stat(dir)
		if entered[dir] || err != nil {
			return
		}
		entered[dir], w.watched[dir] = true, info
		if err := w.notify.Add(dir); w.failure == nil && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE)) {
			w.failure = fmt.Errorf("cannot watch %s: %w; or leave folders out with --watch-ignore", dir, host.ExplainWatchLimit(err))
		}
	}}
	pass.run()
	w.unwatch(func(dir string) bool { return !entered[dir] })
	heard := *w.scope
	heard.Roots = slices.Concat(heard.Roots, pass.targets)
	w.heard.Store(&heard)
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

func nudge(listener chan<- struct{}) {
	select {
	case listener <- struct{}{}:
	default:
	}
}
