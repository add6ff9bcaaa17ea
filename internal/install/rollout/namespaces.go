package rollout

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/kube"
)

// missingNamespaces returns a Namespace for each one that the component's objects
// are in and that nothing has made. This is decided on the cluster, which alone
// knows every kind's scope and what earlier commands have created.
func (r *rollout) missingNamespaces(ctx context.Context) ([]manifest.Object, error) {
	all := r.component.AllObjects()
	decided := map[string]bool{}
	for _, object := range all {
		if object.Is(manifest.Namespace) {
			decided[object.GetName()] = true
		}
	}
	var missing []manifest.Object
	for _, object := range all {
		name := r.component.RefTo(object).Namespace
		if decided[name] || manifest.IsStandardNamespace(name) {
			continue
		}
		namespaced, err := r.isNamespaced(ctx, object)
		if err != nil {
			return nil, err
		}
		if !namespaced {
			continue
		}
		decided[name] = true
		needed, err := r.needsNamespace(ctx, name, object)
		if err != nil {
			return nil, err
		}
		if needed {
			missing = append(missing, manifest.NewNamespace(name, object.At))
		}
	}
	return missing, nil
}

// needsNamespace reports whether the component has to apply the namespace that one of its objects is in.
func (r *rollout) needsNamespace(ctx context.Context, name string, object manifest.Object) (bool, error) {
	ref := manifest.NamespaceRef(name)
	live, err := lookup.Find(ctx, r.Client, ref)
	if apierrors.IsForbidden(err) {
		return false, nil // A user who may not read it could not create it either.
	}
	if err != nil {
		return false, fmt.Errorf("looking for the namespace %s: %w", name, err)
	}
	if live == nil || live.GetDeletionTimestamp() != nil {
		r.Emit(event.Note{Text: fmt.Sprintf("the namespace %s is created, since %s is in it", name, object)})
		return true, nil
	}
	// Another component may have made it a moment ago, so it has to be awaited too.
	return r.Plan.LacksNamespace(name) && r.Record.CreatedOrShares(ref.WithUID(live.GetUID())), nil
}

// isNamespaced assumes that a kind is namespaced if neither the cluster nor the plan defines it.
func (r *rollout) isNamespaced(ctx context.Context, object manifest.Object) (bool, error) {
	mapping, err := r.Client.Mapping(ctx, object.GroupVersionKind())
	if meta.IsNoMatchError(err) {
		isClusterWide := func(crd manifest.Object) bool { return crd.Defines(object) && crd.Text("spec", "scope") == "Cluster" }
		return !slices.ContainsFunc(r.Plan.Objects(), isClusterWide), nil
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", object.At, err)
	}
	return kube.Namespaced(mapping), nil
}
