package explore

import (
	"errors"
	"slices"

	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/world"
)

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

// strayed reports whether the run has differed from the reference before anything was done to it.
func (r result) strayed() bool {
	isEnd := r.stoppedAt() == len(r.trial.Steps)-1 && r.trial.Steps.IsTornDown()
	return len(r.wrong) > 0 && len(r.Failures) == 0 && r.trial.LeadsUpTo(r.stoppedAt()) && !isEnd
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
