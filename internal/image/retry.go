package image

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const (
	// firstRetry is the wait before a second attempt. Each later wait is twice the one before, up to maxBackoff.
	firstRetry = 200 * time.Millisecond
	maxBackoff = 5 * time.Second
	// maxRetryAfter is the most that we wait because a registry asks us to.
	maxRetryAfter = time.Minute
)

// failureKind tells apart the failures that a retry may mend.
type failureKind int

const (
	permanent failureKind = iota
	busy
	disconnected
	stalled
)

// maxAttempts is low where an attempt is slow, or where the machine may just be offline.
var maxAttempts = map[failureKind]int{permanent: 1, busy: 6, disconnected: 4, stalled: 2}

func kindOf(err error) failureKind {
	status := statusOf(err)
	_, isNetwork := errors.AsType[*networkError](err)
	_, isStorage := errors.AsType[*storageError](err)
	switch {
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return busy
	case isStorage: // The next redirect has a new signature.
		return disconnected
	case status != 0 || !isNetwork:
		return permanent
	case errors.Is(err, errStalled):
		return stalled
	}
	return disconnected
}

// isUnreachable reports whether an error comes from the network or an unhealthy registry.
func isUnreachable(err error) bool { return kindOf(err) != permanent }

// statusOf returns the HTTP status of a registry's error, or 0 if the registry did not answer.
func statusOf(err error) int {
	if answer, ok := errors.AsType[*transport.Error](err); ok {
		return answer.StatusCode
	}
	return 0
}

func isDenied(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// retry repeats one step of a pull or a push, until it succeeds or another attempt is not worth the wait.
func (r *registry) retry(ctx context.Context, step func() error) error {
	attempts := map[failureKind]int{}
	for backoff := r.firstRetry; ; backoff = min(2*backoff, maxBackoff) {
		err := step()
		if err == nil {
			return nil
		}
		kind, asked := kindOf(err), r.network.busy.remaining()
		attempts[kind]++
		// A mirror is not worth a wait, since there is another source.
		if attempts[kind] == maxAttempts[kind] || asked > maxRetryAfter || (asked > 0 && r.isMirror) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(max(backoff, asked)):
		}
	}
}

// retryAfter is the time until which a busy registry has asked to be left alone.
type retryAfter struct {
	mu    sync.Mutex
	until time.Time
}

func (r *retryAfter) record(response *http.Response) {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return
	}
	until := time.Now().Add(askedWait(response.Header))
	r.mu.Lock()
	defer r.mu.Unlock()
	if until.After(r.until) {
		r.until = until
	}
}

func (r *retryAfter) remaining() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return max(time.Until(r.until), 0)
}

// askedWait reads Retry-After, which is seconds or a date. It ignores anything else.
func askedWait(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The date is by the server's clock, which may differ from ours.
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return until.Sub(now)
	}
	return time.Until(until)
}
