package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// A transfer may take any time, provided that it is never silent for longer than these.
// The wait for an answer's first byte is twice as long.
const (
	pullSilence = 30 * time.Second
	// A registry may copy a whole layer before it answers the end of an upload.
	pushSilence = 2 * time.Minute
)

const maxRedirects = 10

var (
	errStalled      = errors.New("i/o timeout")
	errRedirectLoop = fmt.Errorf("it redirects more than %d times", maxRedirects)
)

// networkError is a failure to reach a server, or to read all of its answer.
type networkError struct {
	err error
	// request is the one that got no answer, if any.
	request *http.Request
	// brokeOff says that the server had begun to answer.
	brokeOff bool
}

func (e *networkError) Error() string { return e.err.Error() }
func (e *networkError) Unwrap() error { return e.err }

// watchedTransport carries all requests to one registry, its token server and its storage. It ends those
// that stall, marks the network's failures as such, and notes what the library's errors leave out.
type watchedTransport struct {
	next    http.RoundTripper
	silence time.Duration

	busy        retryAfter
	hasAnswered atomic.Bool
}

func (t *watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// The library follows redirects without end.
	if countRedirects(request) > maxRedirects {
		return nil, errRedirectLoop
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	stall := func() { cancel(fmt.Errorf("nothing came for %s or more (%w)", t.silence, errStalled)) }
	awaitingAnswer := time.AfterFunc(2*t.silence, stall)
	defer awaitingAnswer.Stop()

	request = request.Clone(ctx)
	if err := renewBody(request, func() { awaitingAnswer.Reset(2 * t.silence) }); err != nil {
		cancel(nil)
		return nil, err
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		defer cancel(nil)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF // Readers above would take it for the end of a layer.
		}
		return nil, &networkError{err: cmp.Or(context.Cause(ctx), err), request: request}
	}
	t.hasAnswered.Store(true)
	t.busy.record(response)
	response.Body = &watchedBody{body: response.Body, ctx: ctx, cancel: cancel, silence: t.silence, stall: stall}
	return response, nil
}

func countRedirects(request *http.Request) int {
	count := 0
	for ; request.Response != nil; request = request.Response.Request {
		count++
	}
	return count
}

// renewBody opens an upload afresh, since the library sends a used one again after it has renewed a token.
// Each read of the new body calls progress.
func renewBody(request *http.Request, progress func()) error {
	if request.GetBody == nil || request.ContentLength == 0 {
		return nil
	}
	_ = request.Body.Close()
	body, err := request.GetBody()
	if err != nil {
		return err
	}
	request.Body = upload{ReadCloser: body, progress: progress}
	return nil
}

type upload struct {
	io.ReadCloser
	progress func()
}

func (u upload) Read(p []byte) (int, error) {
	defer u.progress()
	return u.ReadCloser.Read(p)
}

// watchedBody times only the waits within Read, so that a slow disk is not taken for a stalled server.
type watchedBody struct {
	body    io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	silence time.Duration
	stall   func()
}

func (b *watchedBody) Read(p []byte) (int, error) {
	timer := time.AfterFunc(b.silence, b.stall)
	defer timer.Stop()
	n, err := b.body.Read(p)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	if cause := context.Cause(b.ctx); cause != nil {
		err = cause
	}
	return n, &networkError{err: err, brokeOff: true}
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
