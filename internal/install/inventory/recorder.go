package inventory

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
)

// Recorder reads and writes the part of a Record that is about one component.
type Recorder struct {
	record  *Record
	name    string
	timeout time.Duration
}

// For returns the Recorder of a component. Its timeout is kept for its removal, when it may have left seatrial.yaml.
func (r *Record) For(name string, timeout time.Duration) Recorder {
	return Recorder{record: r, name: name, timeout: timeout}
}

// update edits the component's entry, and makes it first if need be.
func (r Recorder) update(ctx context.Context, edit func(*entry)) error {
	return r.record.update(ctx, func() {
		i := slices.IndexFunc(r.record.entries, func(e *entry) bool { return e.Name == r.name })
		if i < 0 {
			i = len(r.record.entries)
			r.record.entries = append(r.record.entries, &entry{Name: r.name})
		}
		r.record.entries[i].Timeout = r.timeout
		edit(r.record.entries[i])
	})
}

// AddObjects records which objects the component is about to create, and which it has found to be someone else's.
func (r Recorder) AddObjects(ctx context.Context, created, preexisting []manifest.Ref) error {
	return r.update(ctx, func(e *entry) {
		e.Created = union(without(e.Created, preexisting), created)
		e.Preexisting = union(without(e.Preexisting, created), preexisting)
	})
}

// SetUIDs records the UIDs of those of the applied objects that the component created.
func (r Recorder) SetUIDs(ctx context.Context, applied []manifest.Ref) error {
	return r.update(ctx, func(e *entry) {
		e.Created = slices.Clone(e.Created)
		for _, ref := range applied {
			if i := slices.IndexFunc(e.Created, ref.Same); i >= 0 {
				e.Created[i].UID = ref.UID
			}
		}
	})
}

// ForgetUnsent takes objects off the list that the component was about to create, and has not.
// Otherwise it would later delete whatever someone else gives one of their names.
func (r Recorder) ForgetUnsent(ctx context.Context, isUnsent func(manifest.Ref) bool) error {
	return r.update(ctx, func(e *entry) {
		e.Created = except(e.Created, func(ref manifest.Ref) bool { return ref.UID == "" && isUnsent(ref) })
	})
}

// SetRelease records the Helm release that the component is about to install.
func (r Recorder) SetRelease(ctx context.Context, release helm.Release) error {
	return r.update(ctx, func(e *entry) { e.Release = &release })
}

// AddHooks records the objects that the release's hooks are about to create.
func (r Recorder) AddHooks(ctx context.Context, hooks []manifest.Ref) error {
	return r.update(ctx, func(e *entry) { e.Hooks = union(e.Hooks, hooks) })
}

// SetRestorePatch records the patch that undoes the component's change to someone else's object. ref has its UID.
func (r Recorder) SetRestorePatch(ctx context.Context, ref manifest.Ref, restore []byte) error {
	return r.update(ctx, func(e *entry) {
		others := except(e.Patched, func(p patched) bool { return p.Same(ref) })
		e.Patched = append(others, patched{Ref: ref, Restore: restore})
	})
}

// RestorePatch returns what SetRestorePatch recorded for an object, if anything.
func (r Recorder) RestorePatch(uid types.UID) ([]byte, bool) {
	for _, p := range r.record.entryOf(r.name).Patched {
		if p.UID == uid {
			return p.Restore, true
		}
	}
	return nil, false
}

// StartCommand records that the component's command is about to run.
func (r Recorder) StartCommand(ctx context.Context) error {
	return r.update(ctx, func(e *entry) { e.Ran = new("") })
}

// FinishCommand records that the command has succeeded, with a hash of its inputs.
func (r Recorder) FinishCommand(ctx context.Context, inputs string) error {
	return r.update(ctx, func(e *entry) { e.Ran = &inputs })
}

// CommandSucceeded reports whether the command's last run succeeded, and had these inputs.
func (r Recorder) CommandSucceeded(inputs string) bool {
	ran := r.record.entryOf(r.name).Ran
	return ran != nil && *ran == inputs
}
