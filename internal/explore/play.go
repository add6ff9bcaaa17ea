package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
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

// session plays runs on the clusters of one profile. It keeps to one cluster for as long as that can be used.
type session struct {
	pool    *lab.Pool
	profile string
	lab     *lab.Lab
	// masks hide the secrets of each cluster that was used.
	masks []func(string) string
}

// use makes a cluster the session's.
func (s *session) use(ctx context.Context, l *lab.Lab) {
	s.end(ctx)
	s.lab, s.masks = l, append(s.masks, l.Secrets().Mask)
}

func (s *session) end(ctx context.Context) {
	if s.lab != nil {
		s.pool.Put(ctx, s.lab)
		s.lab = nil
	}
}

func (s *session) ready(ctx context.Context) error {
	if s.lab != nil && !s.lab.IsSpoilt() {
		return nil
	}
	l, err := s.pool.Get(ctx, s.profile)
	if err != nil {
		return err
	}
	s.use(ctx, l)
	return nil
}

func (s *session) run(ctx context.Context, script lab.Script) (lab.Outcome, error) {
	if err := s.ready(ctx); err != nil {
		return lab.Outcome{}, err
	}
	return s.lab.Run(ctx, script)
}

func (s *session) mask(text string) string {
	for _, mask := range s.masks {
		text = mask(text)
	}
	return text
}

// result is a run of a trial, and what is wrong where it stopped.
type result struct {
	trial trial.Trial
	lab.Outcome
	wrong, deliberate oracle.Symptoms
}

// stoppedAt is the index of the last step that was played.
func (r result) stoppedAt() int { return len(r.Steps) - 1 }

// shown returns the trial as far as it was tried. A step that was refused may be the one that has made a webhook panic.
func (r result) shown() trial.Trial {
	if _, isRefused := errors.AsType[*lab.RefusedError](r.Void); isRefused {
		return r.trial.UpTo(r.stoppedAt() + 1)
	}
	return r.trial.UpTo(max(r.stoppedAt(), 0))
}

// judge compares the states of one run with a baseline's.
type judge struct {
	trial      trial.Trial
	noise      oracle.Noise
	known      []string
	references []knownState
	timers     lab.Timers
	// latest has the last state that was seen after each step.
	latest []*world.State
}

func newJudge(t trial.Trial, b *baseline) *judge {
	j := &judge{trial: t, timers: b.knownTimers(), latest: make([]*world.State, len(t.Steps))}
	j.noise, j.known, j.references = b.snapshot(t.Steps)
	return j
}

func (j *judge) symptoms(step int, state, restarted *world.State) oracle.Symptoms {
	states := trial.States{After: state, Reference: j.references[step].State, Restarted: restarted}
	if step > 0 {
		states.Before = j.latest[step-1]
	}
	return j.withoutKnown(j.trial.Judge(step, states, j.noise))
}

func (j *judge) withoutKnown(symptoms oracle.Symptoms) oracle.Symptoms {
	return slices.DeleteFunc(slices.Clone(symptoms), func(s oracle.Symptom) bool { return slices.Contains(j.known, s.ID()) })
}

func (j *judge) verdict(step int, state *world.State) lab.Verdict {
	j.latest[step] = state
	wrong, deliberate := j.symptoms(step, state, nil).Split()
	switch {
	case len(wrong) > 0 && wrong[0].Type == oracle.Remade:
		return lab.Broken
	case len(wrong) > 0:
		return lab.Differs
	case len(deliberate) > 0 || j.references[step].State == nil || !j.trial.Compares(step):
		return lab.Unknown
	}
	return lab.Matches
}

func (j *judge) script(at pace) lab.Script {
	from := 0
	for from < len(j.trial.Steps)-1 && j.trial.LeadsUpTo(from) && j.references[from].State != nil {
		from++
	}
	return lab.Script{
		Steps: j.trial.Steps, Judge: j.verdict, From: from, Quiet: at.quiet, Patience: at.patience, Timers: j.timers, Noise: j.noise,
	}
}

// result judges each step again, since the notes of the earlier ones count too.
func (j *judge) result(outcome lab.Outcome) result {
	r := result{trial: j.trial, Outcome: outcome}
	copy(j.latest, outcome.States)
	// What else is wrong after a panic follows from it.
	if r.wrong = j.withoutKnown(outcome.Failures).Sorted(); outcome.IsCutShort() {
		return r
	}
	for step, state := range outcome.States {
		if state == nil {
			continue
		}
		var restarted *world.State
		if step == r.stoppedAt() {
			restarted = outcome.Restarted
		}
		wrong, deliberate := j.symptoms(step, state, restarted).Split()
		r.wrong, r.deliberate = wrong, append(r.deliberate, deliberate...)
	}
	return r
}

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

// strayed reports whether the run has differed from the reference before anything was done to it.
func (r result) strayed() bool {
	isEnd := r.stoppedAt() == len(r.trial.Steps)-1 && r.trial.Steps.IsTornDown()
	return len(r.wrong) > 0 && len(r.Failures) == 0 && r.trial.LeadsUpTo(r.stoppedAt()) && !isEnd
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

// evidence is a run that has shown symptoms with all patience, beside its control.
type evidence struct {
	result
	control lab.Outcome
}

// verify runs a trial with the project's patience, against controls of its own. Its evidence has no symptom if the
// trial passes, or if the control comes to the same state when it is left alone for as long.
func (s *session) verify(ctx context.Context, t trial.Trial, b *baseline, symptom oracle.Type, patience time.Duration) (evidence, error) {
	var found evidence
	if symptom.NeedsControl() && t.Focus() >= 0 {
		playControl := s.repeatControl
		if b.knowsNoise {
			playControl = s.playControl
		}
		control, err := playControl(ctx, t.Control(), b)
		if err != nil || control.IsCutShort() {
			return evidence{result: control}, err
		}
		found.control = control.Outcome
	}
	var err error
	found.result, err = s.play(ctx, t, b, pace{quiet: referencePace.quiet, patience: patience})
	if err != nil || len(found.wrong) == 0 || found.control.States == nil || len(found.Failures) > 0 {
		return found, err
	}
	if found.strayed() {
		return found, &unrepeatableError{errors.New(s.mask(found.wrong[0].Text))}
	}
	// No timer of the control's would delete what it keeps, or lose an object that only the trial has touched.
	if focus := t.Steps[t.Focus()]; found.wrong[0].Type == oracle.Remade || focus.Drift && found.wrong[0].Object == focus.Ref {
		return found, nil
	}
	found.wrong, err = s.outlastControl(ctx, found.result, b, patience)
	return found, err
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

func (s *session) restartOperator(ctx context.Context) error {
	if s.lab == nil || s.lab.IsSpoilt() {
		return nil // The next cluster has another process anyway.
	}
	return s.lab.RestartOperator(ctx)
}

// outlastControl returns the symptoms that remain against a control which is watched for as long as the trial was.
// A fault brings forward the work that waits for a timer, and that is no bug.
func (s *session) outlastControl(ctx context.Context, found result, b *baseline, patience time.Duration) (oracle.Symptoms, error) {
	step := found.stoppedAt()
	control := controlOf(found.trial, step)
	guide, j := newJudge(control, b), newJudge(found.trial, b)
	copy(j.latest, found.States)
	against := func(state *world.State) oracle.Symptoms {
		j.references[step] = knownState{State: state}
		wrong, _ := j.symptoms(step, found.Last(), found.Restarted).Split()
		return slices.DeleteFunc(wrong, func(s oracle.Symptom) bool { return !slices.Contains(found.wrong.IDs(), s.ID()) })
	}
	script := guide.script(pace{quiet: referencePace.quiet, patience: patience})
	script.Judge = func(index int, state *world.State) lab.Verdict {
		if index < len(control.Steps)-1 {
			return guide.verdict(index, state)
		}
		if len(against(state)) > 0 {
			return lab.Differs
		}
		return lab.Matches
	}
	outcome, err := s.run(ctx, script)
	if err != nil {
		return nil, err
	}
	if len(outcome.Steps) < len(control.Steps) || len(outcome.Failures) > 0 {
		return nil, &unrepeatableError{fmt.Errorf("a later run has stopped at %q", describeLast(outcome.Steps))}
	}
	return against(outcome.Last()), nil
}

func describeLast(steps workload.Steps) string {
	if len(steps) == 0 {
		return "its start"
	}
	return steps.Describe(len(steps) - 1)
}
