package explore

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/trial"
)

// pace is how long a run waits: see lab.Script.
type pace struct{ quiet, patience time.Duration }

var (
	// A search is quick, since whatever it suspects is checked at the project's own pace.
	searchPace = pace{quiet: 250 * time.Millisecond, patience: 1200 * time.Millisecond}
	// What a reference leaves out would be held against every trial.
	referencePace = pace{quiet: 800 * time.Millisecond, patience: 1500 * time.Millisecond}
)

// unrepeatableError says that the same steps have led to different states.
type unrepeatableError struct{ error }

// play runs a trial once.
func (s *session) play(ctx context.Context, t trial.Trial, b *baseline, at pace) (result, error) {
	j := newJudge(t, b)
	outcome, err := s.run(ctx, j.script(at))
	if err != nil {
		return result{}, err
	}
	r := j.result(outcome)
	if len(outcome.Failures) == 0 && !r.strayed() {
		b.borrow(outcome)
	}
	return r, nil
}

// playControl runs unperturbed steps patiently, and adds their states to a baseline.
func (s *session) playControl(ctx context.Context, control trial.Trial, b *baseline) (result, error) {
	j := newJudge(control, b)
	script := j.script(referencePace)
	// With nothing learnt before, as in a replay, the first run has to find the timers.
	script.From, script.GoOn, script.FindsTimers = 0, true, j.timers == nil
	outcome, err := s.run(ctx, script)
	if err != nil {
		return result{}, err
	}
	return learnFrom(control, outcome, b)
}

// repeatControl restarts the operator between two runs, so that what differs in each process counts as noise.
func (s *session) repeatControl(ctx context.Context, control trial.Trial, b *baseline) (result, error) {
	first, err := s.playControl(ctx, control, b)
	if err != nil || first.IsCutShort() {
		return first, err
	}
	if err := s.restartOperator(ctx); err != nil {
		return first, err
	}
	return s.playControl(ctx, control, b)
}

// learnFrom returns what is wrong with an unperturbed run by itself.
func learnFrom(control trial.Trial, outcome lab.Outcome, b *baseline) (result, error) {
	j := newJudge(control, b)
	clear(j.references)
	r := j.result(outcome)
	if outcome.IsCutShort() {
		return r, nil
	}
	if err := b.learn(outcome); err != nil {
		return r, &unrepeatableError{err}
	}
	return r, nil
}

// controlOf returns the unperturbed steps up to one of a trial's.
func controlOf(t trial.Trial, step int) trial.Trial { return t.UpTo(step).Control() }

// try runs a trial, and first its control if no run has been there yet.
func (s *session) try(ctx context.Context, t trial.Trial, b *baseline) (result, error) {
	if _, _, references := b.snapshot(t.Steps); t.Focus() >= 0 && references[t.Focus()].State == nil {
		control := t.Control()
		r, err := s.play(ctx, control, b, searchPace)
		if err != nil || r.IsCutShort() || len(r.wrong) > 0 {
			return r, err
		}
	}
	return s.play(ctx, t, b, searchPace)
}

// recheck runs a suspect's control on the same cluster, and judges the suspect by what that teaches.
func (s *session) recheck(ctx context.Context, suspect result, b *baseline) (result, error) {
	const enough = 2
	for range enough {
		if len(suspect.wrong) == 0 || !suspect.wrong[0].Type.NeedsControl() {
			break
		}
		control, err := s.playControl(ctx, controlOf(suspect.trial, suspect.stoppedAt()), b)
		if err != nil || control.IsCutShort() {
			return control, err
		}
		j := newJudge(suspect.trial, b)
		suspect = j.result(suspect.Outcome)
		if j.references[suspect.stoppedAt()].runs >= enough {
			break
		}
	}
	return suspect, nil
}
