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
