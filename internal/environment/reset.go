package environment

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Reset gives the folder's environment a new cluster, with the options that it came up with. Deleting what has
// been added would not undo changes to Kubernetes' own objects, to volumes or to what the operator remembers.
func (m Manager) Reset(ctx context.Context, dir string) error {
	p, err := m.LoadProject(ctx, dir)
	if err != nil {
		return err
	}
	old, err := m.requireUp(p.Dir)
	if err != nil {
		return err
	}
	if old.traits.Preexisting {
		return input.Errorf(input.Position{},
			"reset replaces the cluster, and seatrial did not make this one; use `seatrial uninstall` and `seatrial install`")
	}
	// A mistake in a file is found while the old cluster is still there.
	if err := m.Render(ctx, p); err != nil {
		return err
	}
	if err := p.Render(ctx, m.Home.Cache, m.Emit); err != nil {
		return err
	}
	if _, err := p.BuildImages(ctx, old.store, nil, m.Emit); err != nil {
		return fmt.Errorf("%w\nthe environment stays as it is", err)
	}
	if err := m.Down(ctx, p.Dir); err != nil {
		return err
	}
	return m.with(ctx, p, Persistent, func(e *Environment) error {
		if !e.joined {
			e.state.Forwards = old.state.Forwards // They get the same ports again.
		}
		return e.Converge(ctx, p)
	})
}
