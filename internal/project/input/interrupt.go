package input

import (
	"context"
	"time"
)

// interruptGrace lets a load that does heed its context stop the programs that it runs.
const interruptGrace = 100 * time.Millisecond

// Interruptible returns what load does, or the context's error as soon as that ends. The parsers, Helm and kustomize
// cannot be stopped, so load may then go on in the background, and must change nothing that its caller still uses.
func Interruptible[T any](ctx context.Context, load func() (T, error)) (T, error) {
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = load()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
	}
	select {
	case <-done:
		return value, err
	case <-time.After(interruptGrace):
		return *new(T), context.Cause(ctx)
	}
}
