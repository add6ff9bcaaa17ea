// Package progress tells the user what an install is waiting for, and what it was waiting for when it gave up.
package progress

import (
	"errors"
	"fmt"
	"sync"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/manifest"
)

// ErrTimedOut is the cause of a context that ended with a component's timeout.
var ErrTimedOut = errors.New("timed out")

// NotReadyError is the failure of one object to become ready.
type NotReadyError struct {
	Object manifest.Object
	// State is the last thing that was known of the object.
	State string
	// Cause is why the wait ended. It is nil if the object cannot recover.
	Cause error
}

func (e *NotReadyError) Error() string { return fmt.Sprintf("%s: %s", e.Object, e.State) }

func (e *NotReadyError) Unwrap() error { return e.Cause }

// Reporter emits the events of one step. It is safe for concurrent use.
type Reporter struct {
	emit   event.Sink
	step   string
	warned sync.Map
}

// NewReporter returns the Reporter for the step of a name.
func NewReporter(emit event.Sink, step string) *Reporter { return &Reporter{emit: emit, step: step} }

// WaitingFor says what holds the step up.
func (r *Reporter) WaitingFor(format string, args ...any) {
	r.emit(event.StepWaiting{Name: r.step, For: fmt.Sprintf(format, args...)})
}

// Warn gives a warning about an object once, however often the object is checked.
func (r *Reporter) Warn(object manifest.Object, format string, args ...any) {
	text := fmt.Sprintf("%s: %s", object, fmt.Sprintf(format, args...))
	r.warnOnce(text, text)
}

// ServerWarning passes on a warning of the API server, for only the first object that gets it.
func (r *Reporter) ServerWarning(object manifest.Object, text string) {
	r.warnOnce(text, fmt.Sprintf("%s: %s", object, text))
}

func (r *Reporter) warnOnce(key, text string) {
	if _, repeated := r.warned.LoadOrStore(key, true); !repeated {
		r.emit(event.Warning{Text: text})
	}
}

// Count returns a number with its noun, such as "1 object" or "2 objects".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
