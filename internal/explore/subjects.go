package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// maxStrays is how often a workload may fail to repeat before it is left out.
const maxStrays = 2

// subject is a workload under exploration.
type subject struct {
	workload.Workload
	// derived says that it comes from a variation, so that it is not varied again. It then has the timers of the original.
	derived  bool
	timers   lab.Timers
	baseline *baseline
	// reference is nil until the workload has repeated.
	reference atomic.Pointer[lab.Outcome]
	// The search's lock guards these.
	strays          int
	usable, leftOut bool
}

// addWorkload takes the workload that w is derived from, or nil.
func (s *search) addWorkload(w workload.Workload, original *subject) {
	of := &subject{Workload: w, derived: original != nil}
	if of.derived {
		of.timers = original.baseline.knownTimers()
	}
	rank, point := 1, ""
	for _, step := range w.Steps {
		point += fmt.Sprint(step.Action, step.Kind, " ")
		if step.Action == workload.Update && step.IsCustom() {
			rank = 0
		}
	}
	if !slices.ContainsFunc(w.Steps, workload.Step.IsCustom) {
		rank = 4
	}
	s.update(func() {
		s.queue.add(task{
			kind: referenceWork, rank: rank, point: point, id: "reference " + w.Profile + w.Steps.Hash(), subject: of,
			run: func(ctx context.Context, session *session) error { return s.survey(ctx, session, of) },
		})
	})
}

// survey runs a workload until two runs agree, and plans its trials.
func (s *search) survey(ctx context.Context, session *session, of *subject) error {
	began := time.Now()
	of.baseline = newBaseline(oracle.Noise{}, nil)
	of.baseline.timers = of.timers
	first, err := s.firstRun(ctx, session, of)
	if err != nil {
		return err
	}
	if len(first.wrong) > 0 {
		s.suspect(of, first)
		of.baseline.addKnown(first.wrong.IDs())
	}
	if reason := whyUnusable(first); reason != "" {
		s.update(func() { s.leaveOut(of, reason) })
		return nil
	}
	if err := session.restartOperator(ctx); err != nil {
		return err
	}
	second, err := session.playControl(ctx, first.trial, of.baseline)
	if _, differs := errors.AsType[*unrepeatableError](err); differs {
		// The first run may have been the odd one, as when it has made what later ones find.
		of.baseline = of.baseline.fork()
		second, err = session.repeatControl(ctx, first.trial, of.baseline)
	}
	if err != nil {
		return err
	}
	if len(second.Steps) < len(first.Steps) {
		return &unrepeatableError{fmt.Errorf("a second run has stopped at %q", describeLast(second.Steps))}
	}
	of.reference.Store(&second.Outcome)
	s.tell("reference of "+of.Name, began, second, session)
	s.note(of, second, session)
	if err := session.ready(ctx); err != nil {
		return err
	}
	noise, _, _ := of.baseline.snapshot(nil)
	reference := trial.Reference{Steps: second.Steps, States: second.States, Log: second.Log, Noise: noise}
	reference.Reads = readBy(session.lab, second)
	if !of.derived {
		reference.Schemas = first.Schemas
	}
	s.update(func() {
		if of.usable = true; !of.derived {
			s.counts.Workloads++
		}
	})
	s.addTrials(of, s.chosen(of, reference.Plan(s.options.Seed)))
	return nil
}

// readBy counts each custom resource as read if the operator has written it, since it may start a watch only when it needs one.
func readBy(l *lab.Lab, run result) func(string) bool {
	return func(resource string) bool {
		return l.Reads(resource) || slices.ContainsFunc(run.Log, func(w world.Write) bool {
			return w.Actor == faults.Operator && w.Resource == resource && w.Object.IsCustom()
		})
	}
}

// firstRun plays the workload and its teardown, without the steps that the cluster refuses.
func (s *search) firstRun(ctx context.Context, session *session, of *subject) (result, error) {
	script := lab.Script{Steps: of.Steps.Completed(), Quiet: referencePace.quiet, Patience: referencePace.patience, Survey: true}
	script.Judge = func(_ int, state *world.State) lab.Verdict {
		if wrong, _ := (oracle.Noise{}).Leftovers(state).Split(); len(wrong) > 0 && isTornDown(state) {
			return lab.Differs
		}
		return lab.Unknown
	}
	script.GoOn, script.FindsTimers, script.Timers = true, !of.derived, of.timers
	outcome, err := session.run(ctx, script)
	if err != nil {
		return result{}, err
	}
	return learnFrom(trial.Trial{Kind: trial.Plain, Steps: outcome.Steps}, outcome, of.baseline)
}

// isTornDown reports whether the user has deleted all that they made.
func isTornDown(state *world.State) bool {
	return !slices.ContainsFunc(state.Objects, func(o world.ObjectState) bool {
		return o.Maker == faults.User && o.Exists && !o.Terminating && !o.IsNamespace()
	})
}

func whyUnusable(first result) string {
	if len(first.Failures) > 0 {
		return "it fails by itself"
	}
	if slices.ContainsFunc(first.Log, func(w world.Write) bool { return w.Actor == faults.Operator && w.Refusal == 0 }) {
		return ""
	}
	if len(first.Refused) > 0 {
		return first.Refused[0].Error()
	}
	return "the operator writes nothing in answer to it"
}

// leaveOut and noteUnrepeatable are called with the lock held.
func (s *search) leaveOut(of *subject, reason string) {
	if of.leftOut {
		return
	}
	if of.usable && !of.derived {
		s.counts.Workloads--
	}
	of.leftOut = true
	s.queue.drop(of)
	if !of.derived {
		s.unusable = append(s.unusable, of.Name+": "+reason)
	}
}

func (s *search) noteUnrepeatable(of *subject, err error) {
	of.strays++
	s.counts.Void++
	if !of.usable || of.strays > maxStrays {
		s.leaveOut(of, fmt.Sprintf("its reference does not repeat: %v; "+
			"remove what is left to chance in the operator or the workload, or use a workload that avoids it", err))
	}
}

// chosen returns the trials that are this search's to run.
func (s *search) chosen(of *subject, trials []trial.Trial) []trial.Trial {
	trials = slices.DeleteFunc(trials, func(t trial.Trial) bool {
		return len(s.options.Only) > 0 && !slices.Contains(s.options.Only, t.Kind) || !s.isInShard(t.Steps.Hash()) && !of.derived
	})
	for i, t := range trials {
		// A derived workload is there for its old views. Its other trials are much like those of the first.
		if of.derived && t.Kind != trial.OldView {
			trials[i].Rank += 2
		}
	}
	return trials
}

func (s *search) addTrials(of *subject, trials []trial.Trial) {
	s.update(func() {
		for _, t := range trials {
			run := s.runTrial
			if len(t.Parts) > 0 {
				run = s.runSweep
			}
			if !of.leftOut {
				s.queue.add(task{
					kind: t.Kind, rank: t.Rank, order: t.Order, point: t.Point, id: of.Profile + t.Steps.Hash(),
					subject: of, parts: len(t.Parts),
					run: func(ctx context.Context, session *session) error { return run(ctx, session, of, t) },
				})
			}
		}
	})
}

func (s *search) isInShard(hash string) bool {
	number, _ := strconv.ParseUint(hash, 16, 64) // It has 16 digits.
	shard := s.options.Shard
	return shard.Count == 0 || number%uint64(shard.Count) == uint64(shard.Index)
}

func (s *search) runTrial(ctx context.Context, session *session, of *subject, t trial.Trial) error {
	if err := session.ready(ctx); err != nil {
		return err
	}
	began := time.Now()
	r, err := s.judgeTrial(ctx, session, of, t)
	if err == nil && r.Void == nil && len(r.Steps) <= max(r.trial.Focus(), 0) && len(r.wrong) == 0 && len(r.Failures) == 0 {
		// It had stopped at what has since turned out to be noise.
		r, err = s.judgeTrial(ctx, session, of, t)
	}
	if err != nil {
		return err
	}
	s.tell(string(t.Kind)+" in "+of.Name, began, r, session)
	if r.strayed() {
		return &unrepeatableError{errors.New(session.mask(r.wrong[0].Text))}
	}
	if len(r.wrong) > 0 {
		s.suspect(of, r)
	} else if r.Void == nil {
		s.note(of, r, session)
		s.derive(of, r)
	}
	s.update(func() {
		if r.Void != nil && len(r.wrong) == 0 {
			s.counts.Void++
			return
		}
		s.counts.Trials[string(t.Kind)]++
		s.durations = append(s.durations, time.Since(began))
	})
	return nil
}

func (s *search) judgeTrial(ctx context.Context, session *session, of *subject, t trial.Trial) (result, error) {
	r, err := session.try(ctx, t, of.baseline)
	if err != nil || len(r.wrong) == 0 || !r.strayed() && s.isExplained(r) {
		return r, err
	}
	return session.recheck(ctx, r, of.baseline)
}

// derive makes a workload of a variation that gives the operator other objects to make, so that faults meet that work too.
func (s *search) derive(of *subject, r result) {
	focus := r.trial.Focus()
	if r.trial.Kind != trial.Vary || focus < 1 || focus > r.stoppedAt() {
		return
	}
	noise, _, _ := of.baseline.snapshot(nil)
	var changed []string
	for _, symptom := range noise.Compare(r.States[focus-1], r.States[focus]) {
		if symptom.Type == oracle.Missing || symptom.Type == oracle.Extra {
			changed = append(changed, symptom.Object.Kind)
		}
	}
	key, isNew := strings.Join(slices.Compact(slices.Sorted(slices.Values(changed))), ", "), false
	s.update(func() {
		isNew = key != "" && !s.derived[key]
		s.derived[key] = true
	})
	if !isNew {
		return
	}
	steps := r.trial.UpTo(focus).Steps
	steps[focus].Fold = false
	back := steps[focus]
	back.Fields = workload.PatchBetween(steps.FieldsOf(back.Ref), steps[:focus].FieldsOf(back.Ref))
	s.addWorkload(workload.Workload{Name: of.Name + " with " + r.trial.Varied, Profile: of.Profile, Steps: steps.With(back)}, of)
}
