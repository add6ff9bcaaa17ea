package lab

import (
	"context"
	"math"
	"time"

	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	pollInterval = 40 * time.Millisecond
	// leadQuiet is enough where the state is as expected and only leads to the step of interest, or the operator is not concerned.
	leadQuiet = 70 * time.Millisecond
	// busyFactor times the quiet time is how long requests that change nothing can delay settling, since an operator may poll.
	busyFactor = 6
	// A pause between these is taken for a timer of the operator's, such as a requeue after 3 s.
	shortestTimer        = 700 * time.Millisecond
	longestSurveyedTimer = 3500 * time.Millisecond
	// longestReaction is how long an operator may take to act at once.
	longestReaction = 2 * time.Second
	// These bound the waits, with nothing changing, for work that has begun. A pod has 30 s to stop.
	startingLimit = 4 * time.Second
	workLimit     = 5 * time.Second
	stoppingLimit = 35 * time.Second
	// churnLimit, beyond the patience, is how long a cluster may keep changing before it is taken as it is.
	churnLimit     = 15 * time.Second
	heldChurnLimit = 4 * time.Second
	// outsideInterval paces the reading of the state outside the cluster, which changes without a sign.
	outsideInterval = 300 * time.Millisecond
)

// wait says when a step has settled.
type wait struct {
	// These are how long nothing must change in a state that Matches, is Unknown or Differs.
	quiet, unknown, patience time.Duration
	// judge is nil if the state is not needed.
	judge   func(*world.State) Verdict
	outside bool
	// leads says that the step only leads to the one of interest.
	leads bool
	// held says that a fault is keeping the operator from finishing its work.
	held bool
	// action is that of the step, if this is the wait after one.
	action workload.Action
	// deleted is the object that the step has deleted, which is waited for in a state that does not match.
	deleted *workload.Ref
	// until, if set, ends the wait at once.
	until func() bool
}

func (r *run) waitAfter(index int) wait {
	script, step := r.script, r.outcome.Steps[index]
	timer := script.Timers[step.Action]
	w := wait{
		quiet: script.Quiet, unknown: script.Quiet + timer, patience: max(script.Quiet, script.Patience) + timer,
		outside: index >= script.From, action: step.Action,
	}
	if step.Action == workload.Delete && !step.Drift && step.IsCustom() {
		w.deleted = &step.Ref
	} else if script.FindsTimers && step.IsCustom() {
		w.unknown = longestSurveyedTimer
	}
	w.judge = func(state *world.State) Verdict { return script.Judge(index, state) }
	if index < script.From {
		w.quiet, w.leads = leadQuiet, true
	}
	if step.IsNamespace() && !step.IsPerturbed() && !r.Reads("namespaces") {
		w.quiet, w.unknown = leadQuiet, leadQuiet
	}
	return w
}

// progress is what one reading of the trace has shown.
type progress struct {
	// any says that there was a change at all, and changed that there was one of note.
	any, changed bool
	// resumed says that the first of those was the operator's.
	resumed bool
	// idle is how long the operator has made no request.
	idle time.Duration
}

// settling is one wait.
type settling struct {
	*run
	wait
	polled, changedAt time.Time
	// These run slower while the machine is overloaded. The operator's timers do not, so its patience is counted from changedAt.
	elapsed, unchanged time.Duration

	// state is nil when it has to be read again.
	state    *world.State
	verdict  Verdict
	judgedAt time.Time
}

// settle waits until the operator has done all that it is going to do, or has failed.
func (r *run) settle(ctx context.Context, w wait) (*world.State, Verdict, error) {
	s := &settling{run: r, wait: w, polled: time.Now(), changedAt: time.Now()}
	err := kube.PollEvery(ctx, pollInterval, func() (bool, error) { return s.poll(ctx) })
	if err != nil {
		return nil, Unknown, err
	}
	if s.state == nil {
		err = s.look(ctx)
	}
	return s.state, s.verdict, err
}

func (s *settling) poll(ctx context.Context) (bool, error) {
	// The time is taken first, so that the trace covers everything up to it.
	now := time.Now()
	// Much of the load is other trials', and a thread that has slept is served before those that are busy.
	passed := time.Duration(float64(now.Sub(s.polled)) / math.Sqrt(loadaware.Slowdown()))
	s.polled = now
	seen, err := s.read(ctx)
	if err != nil {
		return false, err
	}
	s.elapsed, s.unchanged = s.elapsed+passed, s.unchanged+passed
	if seen.any || s.outside && s.hasOutside() && time.Since(s.judgedAt) > outsideInterval {
		s.state = nil
	}
	if gap := time.Since(s.changedAt); seen.resumed && s.action != "" && s.unchanged > shortestTimer {
		s.outcome.Timers[s.action] = max(s.outcome.Timers[s.action], gap)
	}
	if seen.changed {
		s.unchanged, s.changedAt = 0, time.Now()
	}
	if s.isCutShort(seen) {
		return true, nil
	}
	if s.unchanged < s.quiet || seen.idle < s.quiet && s.unchanged < busyFactor*s.quiet {
		return false, nil
	}
	if s.state == nil {
		if err := s.look(ctx); err != nil {
			return false, err
		}
	}
	return s.isOver(ctx)
}

func (s *settling) isCutShort(seen progress) bool {
	limit, loopsFor := churnLimit+s.patience, s.elapsed
	if s.held {
		// An operator that does not see a deletion rightly goes on making what the garbage collector takes away.
		limit, loopsFor = heldChurnLimit, 0
	}
	neverQuiet := s.unchanged < s.elapsed/2 && s.elapsed > limit
	return s.until != nil && s.until() || seen.any && s.hasFailed(loopsFor) || neverQuiet
}

func (s *settling) look(ctx context.Context) error {
	if s.judge == nil {
		return nil
	}
	var outside any
	if s.outside {
		var err error
		if outside, err = s.readOutside(ctx); err != nil {
			return err
		}
	}
	s.state = s.world.State(outside)
	s.verdict, s.judgedAt = s.judge(s.state), time.Now()
	return nil
}

func (s *settling) hasWaited(patience time.Duration) bool {
	return time.Since(s.changedAt) >= patience && s.unchanged >= min(patience, longestReaction)
}

// isFinalizing reports whether it is too early to go on from a deletion. Only the first run waits with all patience.
func (s *settling) isFinalizing() bool {
	if s.deleted == nil || s.verdict != Unknown && !s.script.FindsTimers {
		return false
	}
	patience := s.patience
	if s.script.FindsTimers {
		patience = s.project.Explore.Patience
	}
	object := s.world.Find(*s.deleted)
	return object != nil && object.Current != nil && !s.hasWaited(patience)
}

// isOver is asked once the cluster is quiet.
func (s *settling) isOver(ctx context.Context) (bool, error) {
	if s.verdict == Matches && s.leads {
		return true, nil
	}
	if s.verdict == Unknown && !s.hasWaited(s.unknown) || s.verdict == Differs && !s.hasWaited(s.patience) {
		return false, nil
	}
	if s.isFinalizing() {
		return false, nil
	}
	starting, stopping := s.world.PodsInMotion()
	if s.verdict != Matches && (starting || stopping) && s.unchanged < startingLimit {
		return false, nil
	}
	if s.verdict == Differs && stopping && s.unchanged < stoppingLimit {
		return false, nil
	}
	if !s.held && s.unchanged < workLimit+s.patience && s.isWorking(ctx) {
		return false, nil
	}
	// Work may have ended while the state and the queues were read.
	seen, err := s.read(ctx)
	if seen.changed {
		s.state, s.unchanged, s.changedAt = nil, 0, time.Now()
	}
	return !seen.changed, err
}
