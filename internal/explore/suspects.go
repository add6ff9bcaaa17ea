package explore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/trial"
)

const (
	// maxConfirming is how many suspects are checked at once, beside the trials. That is mostly waiting.
	maxConfirming = 3
	// maxRejections is how often a cause is checked in vain for one kind of trial before it is ignored there.
	maxRejections = 2
	// overtime is how long after the budget a suspect's check may still start.
	overtime = time.Minute
)

type status int

const (
	pending status = iota
	confirmed
	rejected
)

// suspect is what may be a finding. The search's lock guards its fields.
type suspect struct {
	status  status
	subject *subject
	kind    trial.Kind
	// ids are those of its symptoms. The first is its own.
	ids []string
	// others counts the further trials that have shown it, by kind.
	others map[string]int
	// bug is set once it is confirmed.
	bug event.Bug
}

// isExplained reports whether a run's symptoms need no further look, since they are known or have been looked at in vain.
func (s *search) isExplained(r result) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, ignored := s.lookUp(r)
	return known != nil || ignored
}

func (s *search) lookUp(r result) (known *suspect, ignored bool) {
	ids, rejections := r.wrong.IDs(), 0
	for _, earlier := range s.suspects {
		if !oracle.Explains(earlier.ids, ids) {
			continue
		}
		if earlier.status != rejected {
			return earlier, false
		}
		if earlier.kind == r.trial.Kind {
			rejections++
		}
	}
	return nil, rejections >= maxRejections
}

// suspect has a run's symptoms checked on a fresh cluster, unless they are those of an earlier one.
func (s *search) suspect(of *subject, r result) {
	// The trial's own symptom may be the one that the workload is about to be known for.
	b := of.baseline.fork()
	s.update(func() {
		known, ignored := s.lookUp(r)
		if known != nil {
			known.others[string(r.trial.Kind)]++
		}
		if known != nil || ignored {
			return
		}
		next := &suspect{subject: of, kind: r.trial.Kind, ids: r.wrong.IDs(), others: map[string]int{}}
		s.suspects = append(s.suspects, next)
		s.busy++
		s.confirmations.Go(func() {
			err := s.confirm(s.uncut, next, r.shown(), r.wrong[0].Type, b)
			s.update(func() {
				s.busy--
				if s.uncut.Err() == nil && !errors.Is(err, errBudgetSpent) {
					s.noteVerdict(next, err)
				}
			})
		})
	})
}

func (s *search) confirm(ctx context.Context, next *suspect, t trial.Trial, symptom oracle.Type, b *baseline) error {
	select {
	case s.confirming <- struct{}{}:
		defer func() { <-s.confirming }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if s.isOutOfTime() {
		return errBudgetSpent
	}
	began := time.Now()
	session := &session{pool: s.pool, profile: next.subject.Profile}
	defer session.end(ctx)
	fresh, err := s.pool.Start(ctx, session.profile, event.Discard)
	if err != nil {
		return err
	}
	session.use(ctx, fresh)
	// If it also fails without the values of the user's Secrets, it can be saved as it is run.
	attempts := []trial.Trial{t}
	if redacted, has := withoutSecrets(t); has {
		attempts = []trial.Trial{redacted, t}
	}
	for _, attempt := range attempts {
		found, err := session.verify(ctx, attempt, b.fork(), symptom, s.project.Explore.Patience)
		if err != nil {
			return err
		}
		s.tell("check of "+next.ids[0], began, found.result, session)
		if ids := found.wrong.IDs(); oracle.Explains(next.ids, ids) || oracle.Explains(ids, next.ids) {
			s.keep(next, found, session, b)
			return nil
		}
	}
	return nil
}

// isOutOfTime allows overtime only while nothing is confirmed, since the exit status then depends on the suspect.
func (s *search) isOutOfTime() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	failing := slices.ContainsFunc(s.suspects, func(suspect *suspect) bool {
		return suspect.status == confirmed && suspect.report(s.project.Explore.Accept).Accepted == ""
	})
	over := time.Since(s.began) - s.options.Budget
	return failing && over > 0 || over > overtime
}

// keep makes a suspect a finding, and has it shrunk if there is time.
func (s *search) keep(next *suspect, found evidence, from *session, b *baseline) {
	bug := from.describe(next.subject, found)
	s.update(func() {
		next.ids = found.wrong.IDs()
		for _, earlier := range s.suspects {
			if earlier.status == confirmed && earlier.ids[0] == next.ids[0] {
				earlier.others[string(next.kind)]++
				s.suspects = slices.DeleteFunc(s.suspects, func(other *suspect) bool { return other == next })
				return
			}
		}
		next.status, next.bug = confirmed, bug
		if next.report(s.project.Explore.Accept).Accepted != "" {
			return
		}
		s.manager.Emit(event.Note{Text: "found " + bug.ID + ": " + bug.Summary})
		s.queue.add(task{
			kind: shrinkWork, id: "shrink " + bug.ID, subject: next.subject,
			run: func(ctx context.Context, session *session) error { return s.shrink(ctx, session, next, found, b) },
		})
	})
}

// noteVerdict is called with the lock held, when a suspect's check has ended.
func (s *search) noteVerdict(next *suspect, err error) {
	if next.status == pending {
		next.status = rejected
	}
	if err != nil {
		s.noteError(next.subject, err)
	}
}

// report takes the reasons for accepted findings, by their IDs.
func (s *suspect) report(accept map[string]string) event.Bug {
	bug := s.bug
	bug.AlsoShownBy = s.others
	for _, id := range slices.Backward(s.ids) {
		if reason, isAccepted := accept[id]; isAccepted && oracle.Explains([]string{id}, s.ids) {
			bug.Accepted = reason
		}
	}
	return bug
}
