package explore

import (
	"context"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// runSweep plays the parts of a sweep one after another on the same objects, for as long as the operator undoes
// each. It judges nothing else: a part that is not undone gets a trial of its own.
func (s *search) runSweep(ctx context.Context, session *session, of *subject, sweep trial.Trial) error {
	began := time.Now()
	j := newJudge(sweep, of.baseline)
	first := len(sweep.Steps) - len(sweep.Parts)
	script := j.script(searchPace)
	script.IsSweep = true
	script.Judge = func(step int, state *world.State) lab.Verdict {
		if step < first {
			return j.verdict(step, state)
		}
		if reference := j.references[step].State; reference != nil && trial.IsUndone(reference, state, j.noise) {
			return lab.Matches
		}
		return lab.Differs
	}
	outcome, err := session.run(ctx, script)
	if err != nil {
		return err
	}
	undone := len(outcome.Steps) - first
	if outcome.Differs {
		undone--
	}
	// A panic is found only at the end, and may be from any part.
	if undone < 0 || len(outcome.Failures) > 0 {
		undone = 0
	}
	s.tell(fmt.Sprintf("%d of %d drifts in %s were undone", undone, len(sweep.Parts), of.Name), began, result{}, session)
	s.update(func() { s.counts.Trials[string(trial.Drift)] += undone })
	s.addTrials(of, sweep.After(undone))
	return nil
}
