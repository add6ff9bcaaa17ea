package command

import (
	"context"
	"errors"
	"sync"
	"time"
)

var errTimedOut = errors.New("timed out")

// timeout is a suite's time limit, which does not count the time for which a check holds the command.
type timeout struct {
	mu sync.Mutex
	// timer is nil if there is no limit.
	timer    *time.Timer
	deadline time.Time
}

// start returns a context whose cause becomes errTimedOut. A limit of zero is none.
func (t *timeout) start(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	if limit > 0 {
		t.deadline = time.Now().Add(limit)
		t.timer = time.AfterFunc(limit, func() { cancel(errTimedOut) })
	}
	return ctx, func() {
		t.pause()
		cancel(nil)
	}
}

// pause stops the clock until resume is called.
func (t *timeout) pause() (resume func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer == nil || !t.timer.Stop() {
		return func() {}
	}
	left := time.Until(t.deadline)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.deadline = time.Now().Add(left)
		t.timer.Reset(left)
	}
}
