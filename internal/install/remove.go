package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/kube"
)

// Uninstall removes all that the project created on the cluster, in reverse, and
// undoes its changes to the rest. It reports whether there was anything.
func (i *Installer) Uninstall(ctx context.Context) (found bool, err error) {
	if i.record, err = readRecord(ctx, i.Client, i.Owner); err != nil {
		return false, err
	}
	leaving := i.record.Components
	if err := i.remove(ctx, "uninstall", leaving); err != nil {
		return true, err
	}
	return len(leaving) > 0, errors.Join(i.CertManager.StopCertManager(ctx), i.record.change(ctx, func() { i.record.Components = nil }))
}

// remove lets operators finalize their resources first, whichever component
// those are in. Namespaces go last, since several components may use one.
func (i *Installer) remove(ctx context.Context, verb string, leaving []*installedComponent) error {
	if len(leaving) == 0 {
		return nil
	}
	longest := slices.MaxFunc(leaving, func(a, b *installedComponent) int { return cmp.Compare(a.Timeout, b.Timeout) }).Timeout
	limited := func(step string, limit time.Duration, work func(context.Context) (string, error)) error {
		return i.Emit.Step(step, func() (string, error) {
			ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
			defer cancel()
			detail, err := work(ctx)
			if _, lingers := errors.AsType[*kube.NotDeletedError](err); lingers {
				err = fmt.Errorf("%w\nit did not go within %s; mend its controller or remove the finalizers, and run this again", err, limit)
			}
			if err != nil {
				return "", fmt.Errorf("cannot %s: %w", step, err)
			}
			return detail, nil
		})
	}
	if err := limited("finalize resources", longest, func(ctx context.Context) (string, error) { return i.finalize(ctx, leaving) }); err != nil {
		return err
	}
	var namespaces []objectRef
	for _, entry := range slices.Backward(leaving) {
		if err := limited(verb+" "+entry.Name, entry.Timeout, func(ctx context.Context) (string, error) { return "", i.removeComponent(ctx, entry) }); err != nil {
			return err
		}
		namespaces = union(namespaces, slices.DeleteFunc(slices.Clone(entry.Created), func(ref objectRef) bool { return !ref.object().is(kindNamespace) }))
	}
	if len(namespaces) == 0 {
		return nil
	}
	return limited("delete namespaces", longest, func(ctx context.Context) (string, error) {
		return count(len(namespaces), "namespace"), i.deleteAll(ctx, namespaces)
	})
}

func (i *Installer) removeComponent(ctx context.Context, entry *installedComponent) error {
	for _, earlier := range entry.Patched {
		if err := i.restore(ctx, earlier); err != nil {
			return err
		}
	}
	if err := cmp.Or(i.undo(ctx, entry), i.removeRelease(ctx, entry.Release, entry.Hooks)); err != nil {
		return err
	}
	for _, ref := range entry.Borrowed {
		if err := i.giveBack(ctx, ref); err != nil {
			return err
		}
	}
	// Webhooks go before what serves them, or they would refuse the other deletions.
	for _, wanted := range []stage{extension, workload, support, dependent, definition} {
		refs := slices.DeleteFunc(slices.Clone(entry.Created), func(ref objectRef) bool {
			return stageOf(ref.object(), nil) != wanted || ref.object().is(kindNamespace)
		})
		if err := i.deleteAll(ctx, refs); err != nil {
			return err
		}
	}
	// Neither would be right to repeat, if a later component fails to go.
	return i.record.change(ctx, func() {
		for _, kept := range i.record.Components {
			if kept.Name != entry.Name {
				continue
			}
			if entry.Ran != nil {
				kept.Ran = nil
			}
			kept.Patched = slices.DeleteFunc(slices.Clone(kept.Patched), func(p patched) bool {
				return slices.ContainsFunc(entry.Patched, func(restored patched) bool { return restored.same(p.objectRef) })
			})
		}
	})
}

func (i *Installer) undo(ctx context.Context, entry *installedComponent) error {
	switch script := i.Undo[entry.Name]; {
	case entry.Ran == nil:
	case script == "":
		i.Emit(event.Warning{Text: fmt.Sprintf(`the component %q has no "undo", so what its command did stays`, entry.Name)})
	default:
		err := i.shell(ctx, entry.Name, script, nil)
		if err != nil && (*entry.Ran != "" || ctx.Err() != nil) {
			return fmt.Errorf("its undo command failed: %w; correct \"undo\", or make it `true` to skip it", err)
		} else if err != nil {
			i.Emit(event.Warning{Text: fmt.Sprintf("the undo command of %q failed, as did the command that it undoes: %v", entry.Name, err)})
		}
	}
	return nil
}

// removeRelease also deletes what the chart's hooks made, which Helm leaves.
func (i *Installer) removeRelease(ctx context.Context, release *helm.Release, hooks []objectRef) error {
	if release == nil {
		return nil
	}
	installed, err := release.Find(i.Client)
	if installed == nil {
		return err
	}
	issued := i.issuedFor(ctx, releasedRefs(*release, installed.Objects))
	if err := release.Uninstall(ctx, i.Client); err != nil {
		return err
	}
	return i.deleteAll(ctx, slices.Concat(hooks, issued))
}

// releasedRefs leaves out what the chart says to keep.
func releasedRefs(release helm.Release, objects []*unstructured.Unstructured) []objectRef {
	var refs []objectRef
	for _, object := range objects {
		if !isKept(object) && object.GetName() != "" {
			refs = append(refs, refIn(release, object))
		}
	}
	return refs
}

// giveBack applies nothing, which removes the fields that only we had set.
func (i *Installer) giveBack(ctx context.Context, ref objectRef) error {
	live, err := i.find(ctx, ref)
	if live == nil || !slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == i.Owner }) {
		return err
	}
	empty := newRef(live.GetAPIVersion(), ref.Kind, live.GetNamespace(), ref.Name).object()
	if _, err := i.Client.Dynamic.Resource(live.Resource).Namespace(live.GetNamespace()).Apply(ctx, ref.Name, empty.Unstructured, metav1.ApplyOptions{FieldManager: i.Owner}); err != nil {
		i.Emit(event.Warning{Text: fmt.Sprintf("%s keeps the fields that seatrial set: %v", empty, err)})
	}
	return nil
}

func (i *Installer) deleteAll(ctx context.Context, refs []objectRef) error {
	issued := i.issuedFor(ctx, refs)
	found, err := i.findAll(ctx, refs)
	if err := cmp.Or(err, i.deleteStored(ctx, found)); err != nil || len(issued) == 0 {
		return err
	}
	return i.deleteAll(ctx, issued)
}

func (i *Installer) findAll(ctx context.Context, refs []objectRef) ([]kube.Stored, error) {
	var found []kube.Stored
	for _, ref := range refs {
		live, err := i.find(ctx, ref)
		if err != nil {
			return nil, err
		}
		if live != nil && (ref.UID == "" || ref.UID == live.GetUID()) {
			found = append(found, *live)
		}
	}
	return found, nil
}

// deleteStored returns once the objects are gone, and a workload's pods with it.
func (i *Installer) deleteStored(ctx context.Context, objects []kube.Stored) error {
	for _, object := range objects {
		policy := metav1.DeletePropagationBackground
		if podTemplate(Object{Unstructured: object.Unstructured}) != nil {
			policy = metav1.DeletePropagationForeground
		}
		if err := i.Client.Delete(ctx, object, policy); err != nil {
			return fmt.Errorf("%s: %w", kube.Describe(object.Unstructured), err)
		}
	}
	for _, object := range objects {
		if err := i.Client.AwaitDeletion(ctx, object, nil); err != nil {
			return err
		}
	}
	return nil
}
