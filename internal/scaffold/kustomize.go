package scaffold

import (
	"context"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

const (
	// Older scaffolds have this sidecar, from a registry that has closed.
	rbacProxy      = "kube-rbac-proxy"
	whyNoRBACProxy = "This sidecar only guards the metrics, and its image would have to be pulled."
	// A patch with a target needs a name, which is ignored.
	deleteSidecar = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, " +
		"spec: {template: {spec: {containers: [{name: " + rbacProxy + ", $patch: delete}]}}}}"
)

// readKustomization returns a kustomization's component, with the overrides that it needs on an empty cluster.
func (r *repository) readKustomization(ctx context.Context, source recipe.Source) (*component, error) {
	if !r.isKustomization(source.Kustomize) {
		return nil, input.Errorf(input.Position{}, "its kustomization.yaml is generated, and is not there yet")
	}
	c := &component{Name: "operator", Kustomize: source.Kustomize, Unrestricted: source.Unrestricted}
	if err := r.render(ctx, c); err != nil {
		// It may only need files above its folder. If that is not the cause, the first error is the better one.
		c.Unrestricted = true
		if r.render(ctx, c) != nil {
			return nil, err
		}
	}
	r.try(ctx, c, countRBACProxies, func(c *component) {
		c.Patches = append(c.Patches, patch{whyNoRBACProxy, "Deployment", deleteSidecar})
	})
	for _, own := range r.ownContainers(c.objects) {
		if !own.isReplaceable() {
			r.try(ctx, c, r.countIrreplaceable, func(c *component) {
				c.Images = append(c.Images, types.Image{Name: own.repository(), NewName: r.imageName(own), NewTag: localTag})
			})
		}
	}
	return c, nil
}

func countRBACProxies(all objects) int {
	return count(all.containers(), func(c container) bool { return c.Name == rbacProxy })
}
