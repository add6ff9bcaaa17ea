package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// ErrSpoilt is the error of a Lab that an earlier run has left unfit for another.
var ErrSpoilt = errors.New("the cluster could not be put back as it was")

// Verdict is how a state compares with the one that is expected.
type Verdict int

// The wait for a state that Matches is short, and that for one which Differs is long.
const (
	// Unknown is also for a state that differs only in what may be deliberate.
	Unknown Verdict = iota
	Matches
	Differs
	// Broken is for a difference that no wait can mend.
	Broken
)

// Timers has, for each action, the longest time that the operator has been seen to wait before it went on with its work.
type Timers map[workload.Action]time.Duration

// Script is what a run is to do.
type Script struct {
	Steps workload.Steps
	// Judge is asked about the state after a step, as often as that changes.
	Judge func(step int, state *world.State) Verdict
	// From is the first step that is of interest. Those before it only lead there.
	From int
	// Quiet is how long nothing must happen before the operator counts as settled.
	// Patience is that time for a state which differs.
	Quiet, Patience time.Duration
	// Timers are added to the waits for a state that does not match.
	Timers Timers
	// Noise gives the names that steps call the operator's objects by.
	Noise oracle.Noise
	// GoOn plays the rest of the steps after a state that differs.
	GoOn bool
	// FindsTimers waits long enough to see the operator's short timers, and its finalizers.
	FindsTimers bool
	// IsSweep spares the restart that shows whether the operator wants an edit undone.
	IsSweep bool
	// Survey is for a workload's first run. It leaves out the steps that are refused, and fetches the schemas.
	Survey bool
}

// Outcome is what a run has shown.
type Outcome struct {
	// Steps are those that were played, and States has the state after each. That of a rushed step is nil.
	Steps  workload.Steps
	States []*world.State
	// Differs says that the run has stopped at a state that differs.
	Differs bool
	// Restarted is the state after a further restart, if that one followed an edit of the operator's object.
	Restarted *world.State
	// Failures are the operator's panics, crashes and endless loops.
	Failures oracle.Symptoms
	// Void says why the run shows nothing: a step was refused, or its fault did not come about.
	Void   error
	Log    []world.Write
	Timers Timers
	// Schemas has those of the custom resources that were created, by their Refs. Refused has the steps that a survey left out.
	Schemas map[workload.Ref]*apiextensionsv1.JSONSchemaProps
	Refused []error
}

// IsCutShort reports whether the run has ended for another reason than its states.
func (o Outcome) IsCutShort() bool { return o.Void != nil || len(o.Failures) > 0 }

// Last returns the state at which the run has stopped.
func (o Outcome) Last() *world.State { return o.States[len(o.States)-1] }

// run is one playing of a Script.
type run struct {
	*Lab
	script  Script
	world   *world.World
	outcome Outcome
	began   time.Time

	// fault is armed, and fired says that it has acted.
	fault *faults.Fault
	fired bool
	// view is the revision that a fault of the type OldView shows.
	view uint64
}

// Run plays a script, and then puts the cluster back as it was. An error is the cluster's, not the operator's.
func (l *Lab) Run(ctx context.Context, script Script) (Outcome, error) {
	if l.spoilt {
		return Outcome{}, ErrSpoilt
	}
	// Each wait has its own limit, so this only bounds a cluster that hangs.
	limit := time.Duration(len(script.Steps)+2) * (2*time.Minute + script.Patience)
	ctx, cancel := loadaware.WithTimeoutCause(ctx, limit, errors.New("the cluster has stopped answering"))
	defer cancel()
	l.spoilt = true
	r := &run{Lab: l, script: script, world: world.New(l.startup), began: time.Now(), outcome: Outcome{Timers: Timers{}}}
	if err := r.play(ctx); err != nil {
		return Outcome{}, l.Secrets().MaskError(err)
	}
	r.outcome.Log = slices.Clone(r.world.Log)
	// What the run has shown holds even if the cluster cannot be used again.
	l.spoilt = r.reset(ctx) != nil
	return r.outcome, nil
}

// learnStartup restarts the operator while there is no workload.
func (l *Lab) learnStartup(ctx context.Context) (world.Startup, error) {
	const quiet = 300 * time.Millisecond
	r := &run{Lab: l, world: world.New(world.Startup{}), began: time.Now()}
	if err := l.server.StartTrace(ctx, l.accounts()); err != nil {
		return world.Startup{}, err
	}
	if err := l.RestartOperator(ctx); err != nil {
		return world.Startup{}, err
	}
	_, _, err := r.settle(ctx, wait{quiet: quiet, unknown: quiet})
	return r.world.Startup(), err
}

func (r *run) play(ctx context.Context) error {
	if err := r.server.StartTrace(ctx, r.accounts()); err != nil {
		return err
	}
	if err := r.rememberOutside(ctx); err != nil {
		return err
	}
	for _, step := range r.script.Steps {
		r.world.BeginStep(len(r.outcome.Steps))
		err := r.playStep(ctx, step)
		if refusal, isRefusal := errors.AsType[*RefusedError](err); isRefusal && r.script.Survey {
			r.outcome.Refused = append(r.outcome.Refused, refusal)
		} else if isRefusal {
			r.outcome.Void = refusal
		} else if err != nil {
			return err
		}
		if r.outcome.IsCutShort() || r.outcome.Differs && !r.script.GoOn {
			break
		}
	}
	r.findPanics(ctx)
	return nil
}

func (r *run) playStep(ctx context.Context, step workload.Step) error {
	step, err := r.perform(ctx, step)
	if err != nil {
		return err
	}
	r.outcome.Steps, r.outcome.States = append(r.outcome.Steps, step), append(r.outcome.States, nil)
	if err := r.rememberView(ctx, step.View); err != nil {
		return err
	}
	if err := r.awaitFault(ctx, step); err != nil || step.Rushed {
		return err
	}
	index := len(r.outcome.Steps) - 1
	state, verdict, err := r.settle(ctx, r.waitAfter(index))
	if err != nil {
		return err
	}
	r.outcome.States[index], r.outcome.Differs = state, verdict >= Differs
	if verdict == Differs && step.Drift && step.Action == workload.Update && !r.script.IsSweep {
		if err := r.restartAndAwait(ctx, nil); err != nil {
			return err
		}
		r.outcome.Restarted, _, err = r.settle(ctx, r.waitAfter(index))
	}
	return err
}

// perform arms a step's fault and makes its write. It returns the step as the cluster has understood it.
func (r *run) perform(ctx context.Context, step workload.Step) (workload.Step, error) {
	if step.Action == workload.Restart {
		return step, r.restartAndAwait(ctx, step.Fault)
	}
	if err := r.arm(ctx, step.Fault); err != nil {
		return step, err
	}
	return r.write(ctx, step)
}

func (r *run) arm(ctx context.Context, fault *faults.Fault) error {
	if fault == nil {
		return nil
	}
	r.fault, r.fired = fault, false
	armed := *fault
	armed.ResourceVersion = strconv.FormatUint(r.view, 10)
	return r.server.arm(ctx, armed)
}

func (r *run) restartAndAwait(ctx context.Context, fault *faults.Fault) error {
	r.findPanics(ctx)
	return r.restart(ctx, func() error { return r.arm(ctx, fault) })
}

func (r *run) rememberView(ctx context.Context, view workload.View) error {
	if view == "" {
		return nil
	}
	if _, err := r.read(ctx); err != nil {
		return err
	}
	r.view = r.world.StepRevision()
	if r.view == 0 {
		return &RefusedError{fmt.Errorf("step %d changes nothing", len(r.outcome.Steps))}
	}
	if view == workload.Before {
		r.view--
	}
	return nil
}

// awaitFault waits until the armed fault has had its effect, and ends it unless the step is rushed.
func (r *run) awaitFault(ctx context.Context, step workload.Step) error {
	if r.fault == nil || step.Rushed && r.fault.Type != faults.Pause {
		return nil
	}
	quiet := r.script.Quiet
	if step.Fault != nil && step.Fault.Type != faults.MissedStates {
		// The request may come after a timer.
		patience := max(quiet, r.script.Patience+r.script.Timers[step.Action])
		hasFired := wait{quiet: quiet, unknown: patience, until: func() bool { return r.fired }}
		if _, _, err := r.settle(ctx, hasFired); err != nil {
			return err
		}
	}
	if r.fault.Type.Holds() && !step.Rushed {
		if _, _, err := r.settle(ctx, wait{quiet: quiet, unknown: quiet, held: true}); err != nil {
			return err
		}
	}
	if !r.fired && len(r.outcome.Failures) == 0 {
		r.outcome.Void = errors.New("the operator did not do what the fault is aimed at")
	}
	if step.Rushed {
		return nil
	}
	fault := r.fault
	r.fault = nil
	r.world.ForgetStreaks()
	if err := r.server.disarm(ctx); err != nil {
		return err
	}
	if fault.Type == faults.Kill && r.fired {
		return r.restartAndAwait(ctx, nil)
	}
	return nil
}

// read brings the world up to date, and reports whether anything of note has changed.
func (r *run) read(ctx context.Context) (progress, error) {
	page, err := r.server.ReadTrace(ctx)
	if err != nil {
		return progress{}, err
	}
	r.fired = page.Fired
	seen := progress{idle: page.Idle, any: len(page.Changes) > 0}
	for _, change := range page.Changes {
		r.Secrets().Learn(change.After)
		isOfNote := r.world.Apply(change)
		seen.resumed = seen.resumed || isOfNote && !seen.changed && change.Actor == faults.Operator
		seen.changed = seen.changed || isOfNote
	}
	return seen, nil
}
