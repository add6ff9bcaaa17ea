package kube

import (
	"context"
	"time"
)

const (
	// ShortPause is the polling interval for a cheap request that the whole run waits for.
	ShortPause   = 10 * time.Millisecond
	longestPause = 200 * time.Millisecond
)

// Poll calls try until it reports done or fails, with a short and growing
// pause between calls. It is for states that cannot be watched. When ctx ends
// it returns context.Cause(ctx).
func Poll(ctx context.Context, try func() (done bool, err error)) error {
	return PollEvery(ctx, longestPause, try)
}

// PollEvery is like Poll, but the pause grows only up to limit.
func PollEvery(ctx context.Context, limit time.Duration, try func() (done bool, err error)) error {
	for pause := ShortPause; ; pause = min(pause+pause/4, limit) {
		done, err := try()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
