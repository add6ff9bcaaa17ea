package install

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
)

// missingNamespaces returns a Namespace for each one that the component's objects
// are in and that nothing has made. This is decided on the cluster, which alone
// knows every kind's scope and what earlier commands have created.
func (r *rollout) missingNamespaces(ctx context.Context) ([]Object, error) {
	all := r.component.all()
	var decided []string
	for _, object := range all {
		if object.is(kindNamespace) {
			decided = append(decided, object.GetName())
		}
	}
	var missing []Object
	for _, object := range all {
		name := r.component.refTo(object).Namespace
		if slices.Contains(decided, name) || isStandardNamespace(name) {
			continue
		}
		namespaced, err := r.isNamespaced(ctx, object)
		if err != nil {
			return nil, err
		}
		if !namespaced {
			continue
		}
		decided = append(decided, name)
		live, err := r.find(ctx, namespaceRef(name))
		if apierrors.IsForbidden(err) {
			continue // A user who may not read it could not create it either.
		}
		if err != nil {
			return nil, fmt.Errorf("looking for the namespace %s: %w", name, err)
		}
		switch {
		case live == nil || live.GetDeletionTimestamp() != nil:
			r.Emit(event.Note{Text: fmt.Sprintf("the namespace %s is created, since %s is in it", name, object)})
			missing = append(missing, bareNamespace(name, object.At))
		case r.plan.neverMakes(name) && r.record.created(namespaceRef(name).of(live)):
			// Another component may have made it a moment ago, so it has to be awaited too.
			missing = append(missing, bareNamespace(name, object.At))
		}
	}
	return missing, nil
}

// isNamespaced assumes that a kind which nothing has defined yet is.
func (r *rollout) isNamespaced(ctx context.Context, object Object) (bool, error) {
	mapping, err := r.Client.Mapping(ctx, object.GroupVersionKind())
	if meta.IsNoMatchError(err) {
		isClusterWide := func(crd Object) bool {
			return object.definedBy([]Object{crd}) && crd.text("spec", "scope") == "Cluster"
		}
		return !slices.ContainsFunc(r.plan.all(), isClusterWide), nil
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", object.At, err)
	}
	return kube.Namespaced(mapping), nil
}
