package scaffold

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/input"
)

// sampleFolders are where samples are kept, the likeliest first.
var sampleFolders = []string{"config/samples", "deploy/crds", "samples", "examples", "example", "deploy/samples", "deploy/examples", "deploy"}

// samples returns the custom resources of the first folder that has any, and what comes with them.
func (r *repository) samples(ctx context.Context, installed objects) objects {
	for _, dir := range sampleFolders {
		found := r.listedSamples(ctx, dir)
		if len(found.where(installed.serve)) == 0 {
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

// listedSamples returns those of the folder's kustomization, if it has one.
func (r *repository) listedSamples(ctx context.Context, dir string) (found objects) {
	if listed := (&component{Name: "samples", Kustomize: dir}); r.isKustomization(dir) && r.render(ctx, listed) == nil {
		return listed.objects
	}
	// It does not render if a file is gone, or if the samples of a kind's versions share a name.
	for _, name := range lookUp[[]any](r.fields(path.Join(dir, "kustomization.yaml")), "resources") {
		found = append(found, r.readSamples(path.Join(dir, lookUp[string](name)))...)
	}
	return found
}

func (r *repository) readSamples(file string) objects {
	found, err := r.readObjects(file)
	// Other folders also hold files that are not meant to be objects.
	if err != nil && strings.Contains(file, "samples/") {
		r.warn(input.Position{}, "a sample is left out: %v", input.Split(err)[0])
	}
	return found
}

// oneOfEachKind is for files that no kustomization lists. They are often
// alternatives, of which the shortest is likely to need the least.
func (r *repository) oneOfEachKind(root string, installed objects) (found objects) {
	var files []string
	size := map[string]int{}
	r.walk(root, 2, func(dir string) bool {
		for _, file := range r.yamlFiles(dir) {
			files, size[file] = append(files, file), len(r.text(file))
		}
		return !r.isChart(dir)
	})
	slices.SortStableFunc(files, func(a, b string) int { return size[a] - size[b] })
	isNew := func(o object) bool {
		return installed.serve(o) && !slices.ContainsFunc(found, func(earlier object) bool {
			return earlier.GroupVersionKind().GroupKind() == o.GroupVersionKind().GroupKind()
		})
	}
	for _, file := range files {
		if inFile := r.readSamples(file); slices.ContainsFunc(inFile, isNew) {
			found = append(found, inFile...)
		}
	}
	return found
}

func (r *repository) usable(found, installed objects) (samples objects) {
	for _, o := range found {
		switch {
		// Versions of one object, and what a component installs, are applied once.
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
