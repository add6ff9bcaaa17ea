package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/apply"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube"
)

// removalOrder has webhooks go before what serves them, or they would refuse the other deletions.
var removalOrder = []manifest.Stage{
	manifest.Extensions, manifest.Workloads, manifest.Prerequisites, manifest.Dependents, manifest.Definitions,
}

// Remover undoes what a Record lists. Nothing else may use the record while one of its methods runs.
type Remover struct {
	Client *kube.Client
	Record *Record
	// Undo has the undo command of each component that has one, and Shell runs it.
	Undo  map[string]string
	Shell func(ctx context.Context, component, script string) error
	Emit  event.Sink
}

// RemoveAll removes all that the project created, in reverse, and undoes its changes to
// the rest. The record stays, for the caller to Clear.
func (r Remover) RemoveAll(ctx context.Context) error {
	return r.remove(ctx, "uninstall", r.Record.entries)
}

// remove lets operators finalize their resources first, whichever component
// those are in. Namespaces go last, since several components may use one. What a sibling has too stays.
func (r Remover) remove(ctx context.Context, verb string, leaving []*entry) error {
	if len(leaving) == 0 {
		return nil
	}
	leaving = r.Record.exclusive(leaving)
	longest := slices.MaxFunc(leaving, func(a, b *entry) int { return cmp.Compare(a.Timeout, b.Timeout) }).Timeout
	err := r.step(ctx, "finalize resources", longest, func(ctx context.Context) (string, error) { return r.finalize(ctx, leaving) })
	if err != nil {
		return err
	}
	var namespaces []manifest.Ref
	for _, e := range slices.Backward(leaving) {
		err := r.step(ctx, verb+" "+e.Name, e.Timeout, func(ctx context.Context) (string, error) { return "", r.removeComponent(ctx, e) })
		if err != nil {
			return err
		}
		namespaces = union(namespaces, only(e.Created, isNamespace))
	}
	if len(namespaces) == 0 {
		return nil
	}
	return r.step(ctx, "delete namespaces", longest, func(ctx context.Context) (string, error) {
		return progress.Count(len(namespaces), "namespace"), r.deleteAll(ctx, namespaces)
	})
}

// step shows work as a step, and gives it a time limit.
func (r Remover) step(ctx context.Context, name string, limit time.Duration, work func(context.Context) (string, error)) error {
	return r.Emit.Step(name, func() (string, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, limit, progress.ErrTimedOut)
		defer cancel()
		detail, err := work(ctx)
		if _, notDeleted := errors.AsType[*kube.NotDeletedError](err); notDeleted {
			err = fmt.Errorf("%w\nit did not go within %s; mend its controller or remove the finalizers, and run this again", err, limit)
		}
		if err != nil {
			return "", fmt.Errorf("cannot %s: %w", name, err)
		}
		return detail, nil
	})
}

func (r Remover) removeComponent(ctx context.Context, e *entry) error {
	for _, p := range e.Patched {
		if err := r.restore(ctx, p); err != nil {
			return err
		}
	}
	if err := r.undo(ctx, e); err != nil {
		return err
	}
	if err := r.uninstallRelease(ctx, e); err != nil {
		return err
	}
	for _, ref := range e.Preexisting {
		if err := r.removeOwnFields(ctx, ref); err != nil {
			return err
		}
	}
	for _, stage := range removalOrder {
		refs := only(e.Created, func(ref manifest.Ref) bool { return ref.Object().Stage(nil) == stage && !isNamespace(ref) })
		if err := r.deleteAll(ctx, refs); err != nil {
			return err
		}
	}
	return r.Record.forgetUndone(ctx, *e)
}

// forgetUndone drops a command and patches that have been undone. If a later
// component fails to go, the next attempt must not undo them again.
func (r *Record) forgetUndone(ctx context.Context, undone entry) error {
	wasRestored := func(p patched) bool {
		return slices.ContainsFunc(undone.Patched, func(restored patched) bool { return restored.Same(p.Ref) })
	}
	return r.update(ctx, func() {
		for _, e := range r.entries {
			if e.Name != undone.Name {
				continue
			}
			if undone.Ran != nil {
				e.Ran = nil
			}
			e.Patched = except(e.Patched, wasRestored)
		}
	})
}

// restore undoes a patch, unless its object is gone.
func (r Remover) restore(ctx context.Context, p patched) error {
	live, err := lookup.Find(ctx, r.Client, p.Ref)
	if err != nil || live == nil || live.GetUID() != p.UID {
		return err
	}
	if err := apply.Restore(ctx, r.Client, *live, p.GroupVersionKind(), p.Restore); err != nil {
		return fmt.Errorf("cannot restore %s: %w", p.Object(), err)
	}
	return nil
}

func (r Remover) undo(ctx context.Context, e *entry) error {
	if e.Ran == nil {
		return nil
	}
	script := r.Undo[e.Name]
	if script == "" {
		r.Emit(event.Warning{Text: fmt.Sprintf(`the component %q has no "undo", so what its command did stays`, e.Name)})
		return nil
	}
	err := r.Shell(ctx, e.Name, script)
	if err == nil {
		return nil
	}
	commandSucceeded := *e.Ran != ""
	if commandSucceeded || ctx.Err() != nil {
		return fmt.Errorf("its undo command failed: %w; correct \"undo\", or make it `true` to skip it", err)
	}
	r.Emit(event.Warning{Text: fmt.Sprintf("the undo command of %q failed, as did the command that it undoes: %v", e.Name, err)})
	return nil
}

// uninstallRelease also deletes what the chart's hooks made, which Helm leaves.
func (r Remover) uninstallRelease(ctx context.Context, e *entry) error {
	installed, err := e.findRelease(r.Client)
	if err != nil || installed == nil {
		return err
	}
	refs := removableRefs(*e.Release, installed.Objects)
	issued := r.issuedFor(ctx, refs)
	if err := e.Release.Uninstall(ctx, r.Client); err != nil {
		return err
	}
	// Helm skips, without an error, an object that it fails to read.
	left, err := r.findAll(ctx, refs)
	if err != nil {
		return err
	}
	skipped := only(left, func(object kube.Stored) bool { return e.Release.Owns(object.Unstructured) })
	if err := r.deleteAndWait(ctx, skipped); err != nil {
		return err
	}
	return r.deleteAll(ctx, slices.Concat(e.Hooks, issued))
}

// removeOwnFields applies an empty object, which removes the fields that only the project had set.
func (r Remover) removeOwnFields(ctx context.Context, ref manifest.Ref) error {
	live, err := lookup.Find(ctx, r.Client, ref)
	if err != nil || live == nil {
		return err
	}
	manager := r.Record.FieldManager()
	if !slices.ContainsFunc(live.GetManagedFields(), func(fields metav1.ManagedFieldsEntry) bool { return fields.Manager == manager }) {
		return nil
	}
	empty := manifest.NewRef(live.GetAPIVersion(), ref.Kind, live.GetNamespace(), ref.Name).Object()
	client := r.Client.Dynamic.Resource(live.Resource).Namespace(live.GetNamespace())
	if _, err := client.Apply(ctx, ref.Name, empty.Unstructured, metav1.ApplyOptions{FieldManager: manager}); err != nil {
		r.Emit(event.Warning{Text: fmt.Sprintf("%s keeps the fields that seatrial set: %v", empty, err)})
	}
	return nil
}
