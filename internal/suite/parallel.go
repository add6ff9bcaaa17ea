package suite

import "github.com/seatrial/seatrial/internal/api/journal"

// ParallelHook is a StepHook that can also serve tests that run at the same time, and
// that can be run again. A format whose tests do neither calls it as a plain StepHook.
type ParallelHook interface {
	StepHook
	// Join is called before a test touches the cluster, and may block. It returns the hook for
	// that test, whose calls may wait for the other tests that have joined. The test must end
	// with a call of its AfterTest. owns reports whether a write is to one of the test's own
	// objects, and is only called while the test waits in the hook.
	Join(owns func(journal.Write) bool) StepHook
}

// Suspicion is the error with which a hook from Join asks for a second try. It does not fail
// the test. If the test passes otherwise, it is run again while no other test runs.
type Suspicion struct {
	// Message says what the hook saw.
	Message string
	// SecondTry takes the hook's place in that run.
	SecondTry StepHook
}

func (s *Suspicion) Error() string { return s.Message }
