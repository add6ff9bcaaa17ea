// Package loadaware has time-outs that last longer while the machine is overloaded. They are for
// the limits that seatrial sets itself, which the user can neither see nor raise.
package loadaware

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"
)

const (
	step = 250 * time.Millisecond
	// maxSlowdown keeps a time-out finite, also in a container that sees the load of a much larger machine.
	maxSlowdown = 10
)

// Slowdown returns how many threads want each CPU at this moment. It is at least 1, also where the system does not say.
func Slowdown() float64 {
	loadavg, _ := os.ReadFile("/proc/loadavg")
	return slowdownIn(string(loadavg), runtime.NumCPU())
}

func slowdownIn(loadavg string, cpus int) float64 {
	var average float64
	var runnable int
	if _, err := fmt.Sscanf(loadavg, "%f %f %f %d/", &average, &average, &average, &runnable); err != nil {
		return 1
	}
	// One of the threads is the reader.
	return min(max(float64(runnable-1)/float64(cpus), 1), maxSlowdown)
}

// Stretch returns a limit times the present Slowdown, for a wait that takes no context.
func Stretch(limit time.Duration) time.Duration { return time.Duration(float64(limit) * Slowdown()) }

// WithTimeout is context.WithTimeout on a clock that runs slower by the Slowdown,
// and stands still while this process is suspended. The context reports no deadline of its own.
func WithTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(parent, limit, context.DeadlineExceeded)
}

// WithTimeoutCause is WithTimeout, with the cause that the context has once its time is up.
func WithTimeoutCause(parent context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	return withTimeout(parent, limit, cause, Slowdown)
}

func withTimeout(parent context.Context, limit time.Duration, cause error, slowdown func() float64) (context.Context, context.CancelFunc) {
	inner, cancel := context.WithCancelCause(parent)
	ctx := &timeoutContext{Context: inner, cause: cause, done: make(chan struct{})}
	go func() {
		defer close(ctx.done)
		for left := limit; left > 0; {
			factor := slowdown()
			counted := min(left, time.Duration(float64(step)/factor))
			select {
			case <-inner.Done():
				return
			case <-time.After(time.Duration(float64(counted) * factor)):
				left -= counted
			}
		}
		cancel(cause)
	}()
	return ctx, func() {
		cancel(nil)
		<-ctx.done
	}
}

// timeoutContext has a channel of its own, so that derived contexts ask it for its error.
type timeoutContext struct {
	context.Context
	cause error
	done  chan struct{}
}

func (c *timeoutContext) Done() <-chan struct{} { return c.done }

func (c *timeoutContext) Err() error {
	err := c.Context.Err()
	if err == nil {
		return nil
	}
	<-c.done
	if errors.Is(context.Cause(c.Context), c.cause) {
		return context.DeadlineExceeded
	}
	return err
}
