package explore

import (
	"maps"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// baseline is what unperturbed runs of a workload, and of its variations, have led to. It is safe for concurrent use.
type baseline struct {
	mu    sync.Mutex
	noise oracle.Noise
	// states is keyed by the hash of the steps so far.
	states map[string]knownState
	// known has the IDs of the symptoms that the workload has by itself.
	known []string
	// timers is replaced, and never changed.
	timers lab.Timers
	// knowsNoise says that the noise was learnt before, so that one run of a control will do. It does not change.
	knowsNoise bool
}

type knownState struct {
	*world.State
	// runs counts the patient runs that have led here. A trial's state, which may be premature, has none.
	runs int
}

func newBaseline(noise oracle.Noise, known []string) *baseline {
	return &baseline{noise: noise, known: slices.Clone(known), states: map[string]knownState{}}
}

// fork returns a baseline with the noise and none of the states, for another cluster to make its own.
func (b *baseline) fork() *baseline {
	b.mu.Lock()
	defer b.mu.Unlock()
	forked := newBaseline(b.noise, b.known)
	forked.knowsNoise, forked.timers = true, b.timers
	return forked
}

// snapshot returns the noise, the known symptoms, and for each step the state that its control has led to, which may be nil.
func (b *baseline) snapshot(steps workload.Steps) (oracle.Noise, []string, []knownState) {
	hashes := make([]string, len(steps))
	for i := range steps {
		hashes[i] = steps[:i+1].Control().Hash()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	states := make([]knownState, len(steps))
	for i, hash := range hashes {
		states[i] = b.states[hash]
	}
	return b.noise, b.known, states
}

// learn takes a patient run of unperturbed steps. It fails if an earlier one has led to other objects.
func (b *baseline) learn(outcome lab.Outcome) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	noise := b.noise
	learnt := map[string]knownState{}
	for i, state := range outcome.States {
		hash := outcome.Steps[:i+1].Control().Hash()
		earlier := b.states[hash]
		learnt[hash] = knownState{State: state, runs: earlier.runs + 1}
		if earlier.runs == 0 {
			continue
		}
		var err error
		if noise, err = noise.Learn(earlier.State, state); err != nil {
			return err
		}
	}
	timers := lab.Timers{}
	maps.Copy(timers, b.timers)
	for action, timer := range outcome.Timers {
		timers[action] = max(timers[action], timer)
	}
	b.noise, b.timers = noise, timers
	for hash, state := range learnt {
		b.states[hash] = state
	}
	return nil
}

// borrow takes the states of a trial's unperturbed steps, where there are none yet.
func (b *baseline) borrow(outcome lab.Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, step := range outcome.Steps {
		if step.IsPerturbed() {
			return
		}
		if hash := outcome.Steps[:i+1].Control().Hash(); b.states[hash].State == nil {
			b.states[hash] = knownState{State: outcome.States[i]}
		}
	}
}

func (b *baseline) knownTimers() lab.Timers {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.timers
}

func (b *baseline) addKnown(ids []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.known = slices.Concat(b.known, ids)
}
