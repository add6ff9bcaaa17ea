package scaffold

import (
	"context"
	"path"
	"slices"

	"github.com/seatrial/seatrial/internal/input"
)

// sampleFolders are where samples are kept, the likeliest first.
var sampleFolders = []string{"config/samples", "deploy/crds", "samples", "examples", "example", "deploy/samples", "deploy/examples", "deploy"}

// samples returns the custom resources of the first folder that has any, and what comes with them.
func (r *repository) samples(ctx context.Context, installed objects) objects {
	for _, dir := range sampleFolders {
		var found objects
		if listed := (&component{Name: "samples", Kustomize: dir}); r.isKustomization(dir) && r.render(ctx, listed) == nil {
			found = listed.objects
		} else {
			found = r.oneOfEachKind(dir, installed)
		}
		if len(found.where(installed.serve)) > 0 {
			return r.usable(found, installed)
		}
	}
	if len(installed.crds()) > 0 {
		r.warn(input.Position{}, "no sample of a custom resource was found in config/samples or examples, so the first test only checks that the operator runs")
	}
	return nil
}

// oneOfEachKind is for files that no kustomization lists. They are often
// alternatives, which may not work side by side.
func (r *repository) oneOfEachKind(root string, installed objects) (found objects) {
	r.walk(root, 2, func(dir string) bool {
		for _, file := range r.yamlFiles(dir) {
			inFile, err := r.readObjects(file)
			if err != nil && path.Base(root) == "samples" {
				r.warn(input.Position{}, "a sample is left out: %v", input.Split(err)[0])
			}
			if slices.ContainsFunc(inFile, func(o object) bool {
				return installed.serve(o) && !slices.ContainsFunc(found, func(earlier object) bool {
					return earlier.GroupVersionKind().GroupKind() == o.GroupVersionKind().GroupKind()
				})
			}) {
				found = append(found, inFile...)
			}
		}
		return !r.isChart(dir)
	})
	return found
}

func (r *repository) usable(found, installed objects) (samples objects) {
	for _, o := range found {
		switch {
		// Samples of a kind's versions share their name, and so are one object.
		case o.GetName() == "", slices.ContainsFunc(samples, o.sameAs), slices.ContainsFunc(installed, o.sameAs):
		case !o.isBuiltIn() && !installed.serve(o):
			r.warn(o.at, "this sample is left out: no component serves the kind %s of %s", o.GetKind(), o.GetAPIVersion())
		default:
			samples = append(samples, o)
		}
	}
	return samples
}

func (all objects) serve(resource object) bool { return all.versionOf(resource) != nil }

// versionOf returns the item of "versions" in a resource's CRD, or nil if that is not served.
func (all objects) versionOf(resource object) any {
	crd, found := all.crdOf(resource)
	if !found {
		return nil
	}
	for _, version := range lookUp[[]any](crd.Object, "spec", "versions") {
		if lookUp[string](version, "name") == resource.GroupVersionKind().Version && lookUp[bool](version, "served") {
			return version
		}
	}
	return nil
}
