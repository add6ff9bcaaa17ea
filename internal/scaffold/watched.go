package scaffold

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// watchedKind is a kind of another project that the operator's code uses and its roles let it watch.
type watchedKind struct{ module, group, version, kind string }

func (w watchedKind) groupVersionKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: w.group, Version: w.version, Kind: w.kind}
}

func (r *repository) watchedKinds(installed objects) []watchedKind {
	goMod, err := modfile.ParseLax("go.mod", []byte(r.text("go.mod")), nil)
	if err != nil {
		return nil
	}
	rules := installed.permissions()
	var watched []watchedKind
	for _, from := range slices.Sorted(maps.Keys(r.source.foreignKinds)) {
		module := ""
		for _, required := range goMod.Require {
			if strings.HasPrefix(from, required.Mod.Path+"/") && len(required.Mod.Path) > len(module) {
				module = required.Mod.Path
			}
		}
		for _, kind := range slices.Sorted(slices.Values(r.source.foreignKinds[from])) {
			group := watchedGroup(rules, kind, installed)
			isNew := !slices.ContainsFunc(watched, func(w watchedKind) bool { return w.group == group && w.kind == kind })
			if module != "" && group != "" && isNew {
				watched = append(watched, watchedKind{module, group, path.Base(from), kind})
			}
		}
	}
	return watched
}

// watchedGroup returns the group in which the rules name a kind for watching, unless the cluster will serve that already.
func watchedGroup(rules permissions, kind string, installed objects) string {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	for _, rule := range rules {
		namesKind := slices.Contains(rule.Resources, plural.Resource) || slices.Contains(rule.Resources, strings.ToLower(kind)+"s")
		allowsWatch := slices.Contains(rule.Verbs, "watch") || slices.Contains(rule.Verbs, "*")
		if !namesKind || !allowsWatch {
			continue
		}
		for _, group := range rule.APIGroups {
			if !installed.defineGroup(group) && !isBuiltInGroup(group) && group != "*" {
				return group
			}
		}
	}
	return ""
}

func watchesCertManager(kinds []watchedKind) bool {
	return slices.ContainsFunc(kinds, func(w watchedKind) bool { return w.group == certManagerGroup })
}

// watchedCRDs returns a component with the CRDs of others that the operator watches, from the modules that go.mod requires.
func (r *repository) watchedCRDs(ctx context.Context, kinds []watchedKind) []*component {
	c := &component{Name: "watched-crds", Why: "The operator watches these kinds. They come from the modules that go.mod requires."}
	var found, missing []string
	for _, watched := range kinds {
		isBuiltIn := watched.group == certManagerGroup || r.hasBuiltInCRD(watched.groupVersionKind())
		// With OpenShift's CRDs, an operator would take the cluster for OpenShift.
		if isBuiltIn || strings.HasSuffix(watched.group, "openshift.io") {
			continue
		}
		root, err := r.fetcher.Local(ctx, config.Path{Name: config.ModulePrefix + watched.module})
		if err != nil {
			r.warn(r.at("go.mod"), "the operator watches %s, but %s cannot be searched for its CRD; run `go mod download`, and init again",
				watched.kind, watched.module)
			continue
		}
		files := crdsInModule(root.Name, watched)
		if len(files) == 0 {
			missing = append(missing, watched.kind+"."+watched.group)
			continue
		}
		found = append(found, watched.kind)
		c.Manifests = distinct(append(c.Manifests, files...)...)
	}
	if len(missing) > 0 {
		r.warn(r.at("go.mod"), "the operator may watch %s, whose CRDs no required module holds; unless they are optional, add a component",
			strings.Join(missing, ", "))
	}
	if len(found) == 0 {
		return nil
	}
	if err := r.render(ctx, c); err != nil {
		r.warn(r.at("go.mod"), "the CRDs of %s are left out: %v", strings.Join(found, ", "), input.Split(err)[0])
		return nil
	}
	r.note("the operator watches %s, so those CRDs are installed from the modules that go.mod requires", strings.Join(found, ", "))
	return []*component{c}
}

// crdsInModule returns the files with a kind's CRD and with the others of its group beside it, since an
// operator that finds a group expects all of it. Files that hold more than CRDs are not used.
func crdsInModule(root string, watched watchedKind) []string {
	var files []string
	module := os.DirFS(root)
	_ = fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) != ".yaml" && path.Ext(name) != ".yml" {
			return err
		}
		data, _ := fs.ReadFile(module, name)
		if text := string(data); crdLine.MatchString(text) && strings.Contains(text, watched.group) {
			files = append(files, name)
		}
		return nil
	})
	// The standard variant of a CRD usually has the shortest path. Copies in tests and bundles come last.
	rank := func(name string) int {
		if strings.Contains(name, "test") || strings.Contains(name, "bundle") {
			return len(name) + 1000
		}
		return len(name)
	}
	slices.SortStableFunc(files, func(a, b string) int { return rank(a) - rank(b) })
	crdsIn := func(name string) objects {
		found, err := readObjects(path.Join(root, name))
		if err != nil || len(found.crds()) < len(found) {
			return nil
		}
		return found.where(func(crd object) bool { return crd.definedGroup() == watched.group })
	}
	kind := watched.groupVersionKind()
	first := slices.IndexFunc(files, func(name string) bool { return crdsIn(name).serveKind(kind) })
	if first < 0 {
		return nil
	}
	var paths []string
	var taken objects
	for _, name := range slices.Concat(files[first:first+1], files) {
		if path.Dir(name) != path.Dir(files[first]) {
			continue
		}
		crds := crdsIn(name)
		if len(crds) > 0 && !slices.ContainsFunc(crds, func(crd object) bool { return taken.include(objects{crd}) }) {
			paths = append(paths, config.ModulePrefix+path.Join(watched.module, name))
			taken = append(taken, crds...)
		}
	}
	return paths
}
