package dockerfile

import (
	"cmp"
	"context"
	"fmt"
	"path"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/seatrial/seatrial/internal/image/runstep"
	"github.com/seatrial/seatrial/internal/project/input"
)

// mountPlan is a mount that lacks only its layers.
type mountPlan struct {
	runstep.Mount
	// from is nil for a bind mount of the context.
	from *stage
}

func checkMount(mount *instructions.Mount) error {
	switch {
	case mount.Type == instructions.MountTypeSSH:
		return unsupported("RUN --mount=type=ssh")
	case mount.Type == instructions.MountTypeSecret && mount.Required:
		return unsupported("RUN --mount=type=secret,required")
	case mount.Type == instructions.MountTypeCache && mount.From != "":
		return unsupported("RUN --mount=type=cache with from")
	}
	return nil
}

func (b *builder) planMounts(ctx context.Context, s *stage, at input.Position, written []*instructions.Mount) ([]mountPlan, error) {
	var plans []mountPlan
	for _, mount := range written {
		if err := checkMount(mount); err != nil {
			return nil, err
		}
		if mount.Type == instructions.MountTypeSecret {
			// Docker does the same with an optional secret that it was not given.
			b.Warn(fmt.Sprintf("%s: seatrial's builder does not support secrets, so RUN --mount=type=secret mounts nothing", at))
			continue
		}
		plan, err := b.planMount(ctx, s, at, mount)
		if err != nil {
			return nil, err
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

func (b *builder) planMount(ctx context.Context, s *stage, at input.Position, mount *instructions.Mount) (mountPlan, error) {
	plan := mountPlan{Mount: runstep.Mount{Target: s.absolute(mount.Target), ReadOnly: mount.ReadOnly}}
	if plan.Target == "/" {
		return plan, mistakef("--mount needs a target other than /")
	}
	var err error
	switch source := path.Join("/", mount.Source); {
	case mount.Type == instructions.MountTypeTmpfs:
		plan.Type, plan.Size = runstep.Tmpfs, mount.SizeLimit
	case mount.Type == instructions.MountTypeCache:
		plan.Type, plan.ID = runstep.Cache, cmp.Or(mount.CacheID, plan.Target)
		if source != "/" {
			plan.ID += ":" + source
		}
		plan.Locked = mount.CacheSharing == instructions.MountSharingLocked || mount.CacheSharing == instructions.MountSharingPrivate
		plan.Mode, plan.UID, plan.GID = uint32(valueOr(mount.Mode, 0o755)), int(valueOr(mount.UID, 0)), int(valueOr(mount.GID, 0))
	case mount.From != "":
		plan.Type, plan.Source = runstep.Bind, source
		plan.from, err = b.from(ctx, s, at, mount.From)
	default:
		plan.Type, plan.Source = runstep.Bind, source
		if _, found := b.context.root.resolve(source); found == nil {
			err = b.context.missing(source)
		}
	}
	return plan, err
}

func valueOr(given *uint64, otherwise uint64) uint64 {
	if given == nil {
		return otherwise
	}
	return *given
}

// completeMount stores what is mounted of the context as a layer. The command then sees no
// ignored file and cannot change the user's, and the cache's key covers what it read.
func (b *builder) completeMount(ctx context.Context, plan mountPlan) (runstep.Mount, error) {
	mount := plan.Mount
	if mount.Type != runstep.Bind {
		return mount, nil
	}
	if plan.from != nil {
		mount.Layers = plan.from.layers
		return mount, nil
	}
	_, found := b.context.root.resolve(mount.Source)
	if found == nil {
		return mount, b.context.missing(mount.Source)
	}
	mount.Source = "/source"
	c := copier{copyPlan: &copyPlan{dest: mount.Source}, changes: b.changesTo(newRoot())}
	if err := c.copyItem(item{file: found}, false); err != nil {
		return mount, err
	}
	layer, _, err := b.storeChanges(ctx, c.changes)
	mount.Layers = []v1.Hash{layer}
	return mount, err
}
