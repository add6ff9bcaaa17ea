package scaffold

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

var (
	// usualSampleFolders are where samples are kept, the likeliest first.
	usualSampleFolders = []string{
		"config/samples", "deploy/crds", "samples", "examples", "example", "deploy/samples", "deploy/examples", "deploy",
	}
	testFolders      = []string{"test", "tests", "e2e"}
	sampleFolderName = regexp.MustCompile(`(?i)samples?$|examples?$|snippets$`)
)

// samples returns the valid custom resources of the first folder that has any, and what comes with them.
func (r *repository) samples(ctx context.Context, installed objects) objects {
	if len(installed.crds()) == 0 {
		r.note("there are no CRDs, so the first test only checks that the operator runs")
		return nil
	}
	for _, dir := range r.sampleFolders() {
		found := r.listedSamples(ctx, dir)
		if slices.ContainsFunc(found, installed.serve) {
			found = r.usable(ctx, found, installed)
		} else {
			found = r.oneOfEachKind(ctx, dir, installed)
		}
		if slices.ContainsFunc(found, installed.serve) {
			if dir == "." {
				dir, _ = filepath.Rel(r.dir, filepath.Dir(found[0].at.File))
			}
			r.note("the first test applies samples from %s", dir)
			return found
		}
	}
	r.warn(input.Position{}, "no valid sample of a custom resource was found, "+
		"so the first test only checks that the operator runs")
	return nil
}

func (r *repository) sampleFolders() []string {
	const maxDepth = 4
	folders := slices.DeleteFunc(slices.Clone(usualSampleFolders), func(dir string) bool { return !r.has(dir) })
	r.walk(".", maxDepth, func(dir string) bool {
		isNew := sampleFolderName.MatchString(dir) && !slices.Contains(folders, dir)
		if isNew {
			folders = append(folders, dir)
		}
		return !isNew && !r.isChart(dir) && !slices.Contains(testFolders, path.Base(dir))
	})
	// Failing those, a custom resource anywhere will do.
	return append(folders, ".")
}

// listedSamples returns those of the folder's kustomization, if it has one.
func (r *repository) listedSamples(ctx context.Context, dir string) objects {
	if dir == "." {
		return nil
	}
	// The warnings of an install, such as of two versions of one sample, do not concern a test.
	quiet := *r
	quiet.fetcher.Emit = event.Discard
	listed := &component{Name: "samples", Kustomize: dir}
	if r.isKustomization(dir) && quiet.render(ctx, listed) == nil {
		return listed.objects
	}
	// It does not render if a file is gone, or if the samples of a kind's versions share a name.
	var found objects
	for _, name := range lookUp[[]any](r.fields(path.Join(dir, "kustomization.yaml")), "resources") {
		found = append(found, r.readSamples(path.Join(dir, lookUp[string](name)))...)
	}
	return found
}

func (r *repository) readSamples(file string) objects {
	found, err := r.readObjects(file)
	// Other folders also hold files that are not meant to be objects.
	if err != nil && strings.HasPrefix(file, usualSampleFolders[0]) {
		r.warn(input.Position{}, "a sample is left out: %v", input.Split(err)[0])
	}
	return found
}

// oneOfEachKind is for files that no kustomization lists. They are often alternatives,
// of which the shortest that is valid and complete in itself is likely to need the least.
func (r *repository) oneOfEachKind(ctx context.Context, root string, installed objects) objects {
	files := r.sampleFiles(root, installed)
	cost := map[string]int{}
	for _, inFile := range files {
		cost[inFile[0].at.File] = sampleCost(inFile, installed)
	}
	slices.SortStableFunc(files, func(a, b objects) int { return cost[a[0].at.File] - cost[b[0].at.File] })
	var found objects
	isNew := func(o object) bool {
		return installed.serve(o) && !slices.ContainsFunc(found, func(earlier object) bool {
			return earlier.GroupVersionKind().GroupKind() == o.GroupVersionKind().GroupKind()
		})
	}
	for _, inFile := range files {
		if !slices.ContainsFunc(inFile, isNew) {
			continue
		}
		usable := r.usable(ctx, inFile, slices.Concat(installed, found))
		if slices.ContainsFunc(usable, isNew) {
			found = append(found, usable...)
		}
	}
	return found
}

// sampleFiles returns the objects of each file beneath root that has a custom resource of the operator's.
func (r *repository) sampleFiles(root string, installed objects) []objects {
	const maxDepth = 3
	var files []objects
	crds := installed.crds()
	r.walk(root, maxDepth, func(dir string) bool {
		// What tests use may be wrong on purpose.
		if root == "." && slices.Contains(testFolders, path.Base(dir)) {
			return false
		}
		for _, file := range r.yamlFiles(dir) {
			if root == "." && !namesGroupOf(r.text(file), crds) {
				continue
			}
			if inFile := r.readSamples(file); slices.ContainsFunc(inFile, installed.serve) {
				files = append(files, inFile)
			}
		}
		return !r.isChart(dir)
	})
	return files
}

// sampleCost is the size of a file's objects, with a penalty for each that needs something which is not there.
func sampleCost(inFile, installed objects) int {
	const penalty = 1 << 20
	cost := 0
	for _, o := range inFile {
		encoded, _ := o.MarshalJSON()
		cost += len(encoded)
		if missingReference(o, slices.Concat(inFile, installed)) != "" || outsideAddress(o) != "" {
			cost += penalty
		}
	}
	return cost
}

// namesGroupOf tells which files are worth parsing.
func namesGroupOf(text string, crds objects) bool {
	return slices.ContainsFunc(crds, func(crd object) bool {
		return strings.Contains(text, crd.definedGroup()+"/v")
	})
}

// usable returns the samples that the cluster would accept, and warns of the others.
func (r *repository) usable(ctx context.Context, found, installed objects) objects {
	var samples objects
	for _, o := range found {
		// A fresh sample has only a comment there, and its CRD requires a spec.
		if spec, hasSpec := o.Object["spec"]; hasSpec && spec == nil {
			o.Unstructured = o.DeepCopy()
			o.Object["spec"] = map[string]any{}
		}
		switch {
		// Versions of one object, and what a component installs, are applied once.
		case o.GetName() == "", slices.ContainsFunc(samples, o.sameAs), slices.ContainsFunc(installed, o.sameAs):
		case o.isBuiltIn():
			samples = append(samples, o)
		case !installed.serve(o):
			r.warn(o.at, "this sample is left out: no component serves the kind %s of %s", o.GetKind(), o.GetAPIVersion())
		default:
			samples = append(samples, r.ifValid(ctx, o, installed)...)
		}
	}
	return samples
}

// ifValid returns a custom resource as it can be applied, or nothing.
func (r *repository) ifValid(ctx context.Context, o object, installed objects) objects {
	result := validate(ctx, o, installed.versionOf(o))
	if len(result.problems) > 0 {
		r.warn(o.at, "this sample is left out, since the CRD of %s refuses it: %v", o.GetKind(), result.problems[0])
		return nil
	}
	if len(result.unknown) > 0 {
		r.warn(o.at, "the CRD of %s has no %s, so the test applies this sample without that",
			o.GetKind(), strings.Join(result.unknown, " or "))
	}
	return objects{result.known}
}

func (all objects) serve(resource object) bool { return all.versionOf(resource) != nil }

func (all objects) serveKind(kind schema.GroupVersionKind) bool { return all.serve(objectOf(kind)) }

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
