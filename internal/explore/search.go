package explore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	stepName = "explore"
	// maxFailures is how many tasks in a row may fail for a reason of the cluster's before the search gives up.
	maxFailures = 4
	// firstTrialLimit is how long after its budget a search may go on in order to judge one trial.
	firstTrialLimit = 10 * time.Minute
)

var errBudgetSpent = errors.New("the budget is spent")

// search is one run of Search.
type search struct {
	manager environment.Manager
	project *project.Project
	pool    *lab.Pool
	options Options
	began   time.Time
	// confirming has a slot for each suspect that may be checked at once.
	confirming    chan struct{}
	confirmations sync.WaitGroup
	// uncut ends only at an interrupt or an error, and not with the budget.
	uncut context.Context
	fail  context.CancelCauseFunc

	mu sync.Mutex
	// changed is signalled with each change to the fields below.
	changed *sync.Cond
	queue   *queue
	// busy counts the tasks, confirmations and recordings under way, each of which may add tasks.
	busy, failures int
	suspects       []*suspect
	// unusable says why workloads were left out.
	unusable  []string
	derived   map[string]bool
	durations []time.Duration
	notes     map[string]note
	counts    event.Exploration
}

func newSearch(m environment.Manager, p *project.Project, pool *lab.Pool, options Options) *search {
	s := &search{
		manager: m, project: p, pool: pool, options: options, began: time.Now(), confirming: make(chan struct{}, maxConfirming),
		queue: newQueue(options.Seed), derived: map[string]bool{}, notes: map[string]note{},
		counts: event.Exploration{
			Seed: options.Seed, Trials: map[string]int{}, Shard: event.Shard{Index: options.Shard.Index, Count: options.Shard.Count},
		},
	}
	s.changed = sync.NewCond(&s.mu)
	return s
}

// update makes a change with the lock held, and tells those who wait for one.
func (s *search) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
	s.manager.Emit(event.StepWaiting{Name: stepName, For: s.progress()})
}

// await returns when done, which is called with the lock held, is true, or when ctx has ended.
func (s *search) await(ctx context.Context, done func() bool) {
	stop := context.AfterFunc(ctx, func() { s.update(func() {}) })
	defer stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	for ctx.Err() == nil && !done() {
		s.changed.Wait()
	}
}

func (s *search) progress() string {
	suspects := map[status]int{}
	for _, suspect := range s.suspects {
		suspects[suspect.status]++
	}
	return fmt.Sprintf("%d tried, %d waiting, %d found, %d being confirmed",
		s.counts.TrialCount(), len(s.queue.tasks), suspects[confirmed], suspects[pending])
}

// tell says how a run has ended, if the user has asked for that.
func (s *search) tell(what string, began time.Time, r result, session *session) {
	if !s.options.Verbose {
		return
	}
	ending := "nothing is wrong"
	if len(r.wrong) > 0 {
		ending = r.wrong[0].Text
	} else if r.Void != nil {
		ending = "void: " + r.Void.Error()
	}
	if r.trial.Focus() >= 0 {
		what += ": " + r.trial.Describe()
	}
	// A refusal may quote a whole object.
	text := fmt.Sprintf("%4.1fs %s ⇒ %.250s", time.Since(began).Seconds(), session.mask(what), session.mask(ending))
	s.manager.Emit(event.Note{Text: text})
}

func (s *search) run(ctx context.Context) error {
	s.uncut, s.fail = context.WithCancelCause(ctx)
	defer s.fail(nil)
	return s.manager.Emit.Step(stepName, func() (string, error) {
		budgeted, end := context.WithCancelCause(s.uncut)
		defer end(nil)
		var workers sync.WaitGroup
		s.busy++
		workers.Go(func() { s.record(budgeted) })
		for range s.options.Parallel {
			workers.Go(func() { s.work(budgeted) })
		}
		go func() {
			// A search that has judged nothing would have nothing to say, so it goes on until it has.
			atMost, cancel := context.WithTimeout(budgeted, s.options.Budget+firstTrialLimit)
			defer cancel()
			s.awaitShare(atMost, 1, func() bool { return s.counts.TrialCount() > 0 || len(s.suspects) > 0 })
			end(errBudgetSpent)
		}()
		workers.Wait()
		s.confirmations.Wait()
		if s.uncut.Err() != nil {
			return "", context.Cause(s.uncut)
		}
		return "", s.checkJudged()
	})
}

// awaitShare returns when a share of the budget is spent and enough is true, or when ctx has ended.
func (s *search) awaitShare(ctx context.Context, share float64, enough func() bool) {
	select {
	case <-time.After(time.Until(s.began.Add(time.Duration(share * float64(s.options.Budget))))):
		s.await(ctx, enough)
	case <-ctx.Done():
	}
}

func (s *search) work(ctx context.Context) {
	for {
		var next *task
		s.await(ctx, func() bool {
			if next = s.queue.take(); next != nil {
				s.busy++
			}
			return next != nil || s.busy == 0
		})
		if next == nil {
			return
		}
		began := time.Now()
		session := &session{pool: s.pool, profile: next.subject.Profile}
		err := next.run(ctx, session)
		session.end(ctx)
		s.update(func() {
			s.busy--
			s.queue.finish(next, time.Since(began))
			if err != nil && ctx.Err() != nil {
				s.queue.putBack(next)
				return
			}
			s.noteError(next.subject, err)
		})
	}
}

// noteError is called with the lock held.
func (s *search) noteError(of *subject, err error) {
	_, isInput := errors.AsType[*input.Error](err)
	unrepeatable, isUnrepeatable := errors.AsType[*unrepeatableError](err)
	switch {
	case err == nil:
		s.failures = 0
	case isUnrepeatable:
		s.noteUnrepeatable(of, unrepeatable)
	case isInput || s.failures+1 >= maxFailures:
		s.fail(err)
	default:
		s.failures++
		s.manager.Emit(event.Warning{Text: "a run of " + of.Name + " was given up: " + err.Error()})
	}
}

// checkJudged fails if no trial counts, since "no findings" would then be a false comfort.
func (s *search) checkJudged() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	hasFinding := slices.ContainsFunc(s.suspects, func(suspect *suspect) bool { return suspect.status == confirmed })
	if hasFinding || s.counts.TrialCount() > 0 && s.counts.Workloads > 0 {
		return nil
	}
	at := input.Position{File: s.project.File}
	if s.counts.Workloads > 0 {
		return input.Errorf(at, "explore judged nothing: the workloads give no trial that could be run; "+
			"see why with --verbose, choose other kinds with --only, use fewer shards, or add a test that creates and updates a resource")
	}
	reasons := ""
	for _, reason := range s.unusable[:min(len(s.unusable), 10)] {
		reasons += "\n  " + reason
	}
	return input.Errorf(at, "explore judged nothing: it has no workload that it can use%s\n"+
		"add a test that creates one of the operator's resources, or put a sample in config/samples, "+
		`or name samples as in "explore: {samples: [FOLDER]}"`, reasons)
}

func (s *search) outcome() event.Exploration {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.counts
	e.Elapsed, e.NotTried = time.Since(s.began), s.queue.remaining()
	e.WorkloadsLeft = e.NotTried[string(referenceWork)]
	delete(e.NotTried, string(referenceWork))
	delete(e.NotTried, string(shrinkWork))
	if len(s.durations) > 0 {
		e.MedianTrial = slices.Sorted(slices.Values(s.durations))[len(s.durations)/2]
	}
	notes := maps.Clone(s.notes)
	for _, suspect := range s.suspects {
		switch suspect.status {
		case confirmed:
			e.Findings = append(e.Findings, suspect.report(s.project.Explore.Accept))
			delete(notes, suspect.ids[0])
		case rejected:
			e.Unconfirmed++
		case pending:
			e.Pending++
		}
	}
	slices.SortFunc(e.Findings, func(a, b event.Bug) int { return strings.Compare(a.ID, b.ID) })
	e.Notes, e.LeftOut = describeNotes(notes), s.unusable
	return e
}
