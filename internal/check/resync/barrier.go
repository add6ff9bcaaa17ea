package resync

import (
	"sync"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// stop is a test that waits after a step or after its clean-up.
type stop struct {
	owns func(journal.Write) bool
	// verify is false if the test cannot be failed.
	verify bool
	// patient gives the operators time for work that they have put off, before they are restarted.
	// It is only for a test that runs alone.
	patient bool

	// finding and err are the outcome. At most one is set.
	finding *finding
	err     error
	// unprompted has the operators' writes before the restart, if the stop is patient.
	unprompted []journal.Write
}

// barrier holds tests until all that have joined it are waiting, so that no restart disturbs
// a step. A test that is not waiting is in an operation with a timeout, and so will come.
type barrier struct {
	// mu is held during a judgement, which keeps new tests from starting.
	mu      sync.Mutex
	running int
	waiting []*stop
	// staying counts the waiting tests that have more to do afterwards.
	staying int
	judged  chan struct{}
}

func (b *barrier) join() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running++
}

// wait returns once judge has been called with all the stops, by the last test to arrive. If leave is set, the test is over.
func (b *barrier) wait(s *stop, leave bool, judge func([]*stop)) {
	b.mu.Lock()
	if len(b.waiting) == 0 {
		b.judged = make(chan struct{})
	}
	judged := b.judged
	b.waiting = append(b.waiting, s)
	b.running--
	if !leave {
		b.staying++
	}
	if b.running == 0 {
		judge(b.waiting)
		b.running, b.staying, b.waiting = b.staying, 0, nil
		close(judged)
	}
	b.mu.Unlock()
	<-judged
}
