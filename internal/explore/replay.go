package explore

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Replayed is the result of one finding's replay.
type Replayed struct {
	ID string
	// Bug is nil if it is gone. Remark then says what was not as when it was found, if anything.
	Bug    *event.Bug
	Remark string
}

// Replay runs the finding in a folder against a project, on a cluster of its own.
func Replay(ctx context.Context, m environment.Manager, dir, folder string) (Replayed, error) {
	saved, err := readFinding(folder)
	if err != nil {
		return Replayed{}, err
	}
	p, err := load(ctx, m, dir)
	if err != nil {
		return Replayed{}, err
	}
	pool := lab.NewPool(m, p, 1)
	defer pool.Close(ctx)
	session := &session{pool: pool, profile: saved.Profile}
	defer session.end(ctx)
	first, err := pool.Start(ctx, saved.Profile, m.Emit)
	if err != nil {
		return Replayed{}, err
	}
	session.use(ctx, first)
	var replayed Replayed
	err = m.Emit.Step("replay "+saved.ID, func() (string, error) {
		replayed, err = session.replay(ctx, p, saved)
		return "", err
	})
	return replayed, err
}

func (s *session) replay(ctx context.Context, p *project.Project, saved finding) (Replayed, error) {
	at := input.Position{File: saved.path}
	t := trial.Trial{Kind: saved.Kind, Steps: saved.Steps}
	found, err := s.verify(ctx, t, newBaseline(oracle.Noise{}, nil), oracle.TypeOf(saved.Symptoms[0]), p.Explore.Patience)
	if unrepeatable, is := errors.AsType[*unrepeatableError](err); is {
		return Replayed{}, input.Errorf(at, "the finding cannot be judged, since its reference does not repeat: %v", unrepeatable)
	}
	if err != nil {
		return Replayed{}, err
	}
	if meta.IsNoMatchError(found.Void) {
		return Replayed{}, input.Errorf(at, "%v; name the project in which this was found", found.Void)
	}
	replayed := Replayed{ID: saved.ID}
	others := found.wrong
	// A failure ends a run early, which must not pass for the bug being gone.
	if len(found.Failures) == 0 {
		isOther := func(s oracle.Symptom) bool { return !slices.Contains(saved.Symptoms, s.ID()) }
		found.wrong = slices.DeleteFunc(slices.Clone(others), isOther)
	}
	switch {
	case len(found.wrong) > 0:
		bug := s.describe(&subject{Workload: workload.Workload{Name: input.Display(saved.path), Profile: saved.Profile}}, found)
		bug.ID = saved.ID
		replayed.Bug = &bug
	case found.Void != nil:
		replayed.Remark = "its steps no longer lead there: " + found.Void.Error()
	case len(others) > 0:
		replayed.Remark = "but something else differs now: " + s.mask(others[0].Text)
	}
	return replayed, nil
}
