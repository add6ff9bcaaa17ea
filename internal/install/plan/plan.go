// Package plan renders a project's components into objects, and puts the components
// in the order of installing. It needs no cluster.
package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
)

// Plan is a project's components, in the order in which they are installed.
type Plan []Component

// Objects returns the objects that the components will have, as far as they are known. Patches are left out.
func (p Plan) Objects() []manifest.Object {
	var objects []manifest.Object
	for _, component := range p {
		if !component.Patch {
			objects = append(objects, component.AllObjects()...)
		}
	}
	return objects
}

// Index returns the position of the component of a name, or -1.
func (p Plan) Index(name string) int {
	return slices.IndexFunc(p, func(c Component) bool { return c.Name == name })
}

// HasRelease reports whether a component installs the Helm release.
func (p Plan) HasRelease(release helm.Release) bool {
	return slices.ContainsFunc(p, func(c Component) bool { return c.Chart != nil && c.Chart.Release == release })
}

// Creates reports whether a component applies the object, or has it in its Helm release.
func (p Plan) Creates(ref manifest.Ref) bool {
	return slices.ContainsFunc(p, func(c Component) bool { return !c.Patch && c.Has(ref) || c.Releases(ref) })
}

// CustomResources returns the resources that the plan's CRDs define, other than those of built-ins.
func (p Plan) CustomResources() []schema.GroupVersionResource {
	var resources []schema.GroupVersionResource
	for _, component := range p {
		if component.Builtin != "" {
			continue
		}
		for _, object := range component.AllObjects() {
			for _, version := range object.CRDVersions() {
				if version.Storage && version.Served && !slices.Contains(resources, version.Resource) {
					resources = append(resources, version.Resource)
				}
			}
		}
	}
	return resources
}

// UnusedImages returns the names of the images that would replace nothing in the plan's objects.
func (p Plan) UnusedImages(images []config.Image) []string {
	var builds imageset.Set
	var unused []string
	for _, settings := range images {
		builds = append(builds, imageset.Image{Name: settings.Name, ID: settings.Name})
		unused = append(unused, settings.Name)
	}
	for _, component := range p {
		if component.NeedsClusterToRender() {
			return nil
		}
		for _, object := range component.AllObjects() {
			builds.Rewrite(object.DeepCopy().Object, func(_ string, build imageset.Image) {
				unused = slices.DeleteFunc(unused, func(name string) bool { return name == build.Name })
			})
		}
	}
	return unused
}

// LearnSecrets adds the values of the plan's Secrets to a set.
func (p Plan) LearnSecrets(secrets *secret.Set) {
	for _, component := range p {
		for _, object := range component.AllObjects() {
			secrets.Learn(object.Object)
		}
	}
}

// Then returns the plan with one more component after all the others. That component has the
// objects, and those of their namespaces that no other creates. With no objects, the plan stays as it is.
func (p Plan) Then(name string, objects []manifest.Object) Plan {
	if len(objects) == 0 {
		return p
	}
	last := Component{Component: config.Component{Name: name, Timeout: time.Minute}}
	for _, object := range objects {
		namespace := object.GetNamespace()
		if p.LacksNamespace(namespace) && !last.Has(manifest.NamespaceRef(namespace)) {
			last.Objects = append(last.Objects, manifest.NewNamespace(namespace, object.At))
		}
	}
	last.Objects = append(last.Objects, objects...)
	for _, earlier := range p {
		last.After = append(last.After, Dependency{Name: earlier.Name})
	}
	return append(slices.Clip(p), last)
}
