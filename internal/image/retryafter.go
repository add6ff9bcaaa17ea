package image

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// maxRetryAfter is the most that a pull waits because a registry asks it to.
const maxRetryAfter = 30 * time.Second

// retryAfter is a transport that records a busy registry's Retry-After, which the library's errors leave out.
type retryAfter struct {
	mu    sync.Mutex
	until time.Time
}

func (r *retryAfter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := remote.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable {
		r.record(response.Header.Get("Retry-After"))
	}
	return response, nil
}

// record takes seconds or a date, and ignores anything else.
func (r *retryAfter) record(header string) {
	until, _ := http.ParseTime(header)
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		until = time.Now().Add(time.Duration(seconds) * time.Second)
	}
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
