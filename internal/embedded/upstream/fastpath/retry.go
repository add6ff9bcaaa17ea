package fastpath

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/kube"
)

// retryFor calls try at least once, and again until it returns true, the limit has passed or ctx ends.
func retryFor(ctx context.Context, limit time.Duration, try func() bool) {
	deadline := time.Now().Add(limit)
	_ = kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) { return try() || time.Now().After(deadline), nil })
}
