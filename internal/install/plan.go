// Package install renders a project's components, applies them in order, and
// proves each one ready.
package install

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secret"
)

const certManagerGroup = "cert-manager.io"

// Plan is a project's components, in the order in which they are installed.
type Plan []Component

// Component is a component with its objects.
type Component struct {
	config.Component
	// Objects are those that seatrial applies itself, or with Patch the changes.
	Objects []Object
	// After lists the components that it waits for.
	After []Dependency

	chart *helm.Chart
	// released are the chart's objects, as far as they are known without a cluster.
	released []Object
	asks     helm.Questions
	// standIns are the built-in cert-manager's. They run nothing, so they take no part in ordering.
	standIns []Object
}

// Object is an object to apply and the place that it came from.
type Object struct {
	*unstructured.Unstructured
	At input.Position
	// source is the object as it was written, if that is known.
	source input.Node
	// borrowed marks one that someone else created.
	borrowed bool
}

func (o Object) String() string { return kube.Describe(o.Unstructured) }

func (o Object) group() string { return o.GroupVersionKind().Group }

// is takes kinds in the form "Kind.group", or "Kind" for the core group.
func (o Object) is(kinds ...string) bool {
	return slices.Contains(kinds, o.GroupVersionKind().GroupKind().String())
}

func (o Object) text(path ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, path...)
	return text
}

// Describe says in a few words what the component is.
func (c Component) Describe() string {
	switch {
	case c.Run != "":
		return "a command"
	case c.Patch:
		return "a patch of " + count(len(c.Objects), "object")
	case c.chart != nil:
		return fmt.Sprintf("the Helm release %s/%s", c.chart.Namespace, c.chart.Name)
	case c.Builtin != "":
		return c.Builtin + " " + cmp.Or(c.Version, "on this machine") + ", unless the cluster has its own"
	}
	return count(len(c.Objects), "object")
}

// CustomResources returns those that the plan defines, other than cert-manager's.
func (p Plan) CustomResources() (resources []schema.GroupVersionResource) {
	for _, component := range p {
		for _, object := range component.all() {
			for _, version := range items(object.Object, "spec", "versions") {
				name, _ := version["name"].(string)
				resource := schema.GroupVersionResource{Group: object.text("spec", "group"), Version: name, Resource: object.text("spec", "names", "plural")}
				if object.is(kindCRD) && component.Builtin == "" && version["storage"] == true && version["served"] == true && !slices.Contains(resources, resource) {
					resources = append(resources, resource)
				}
			}
		}
	}
	return resources
}

// UnusedImages returns the names of those that would replace nothing in the plan's objects.
func (p Plan) UnusedImages(images []config.Image) (unused []string) {
	var builds image.Set
	for _, settings := range images {
		builds, unused = append(builds, image.Image{Name: settings.Name, ID: settings.Name}), append(unused, settings.Name)
	}
	for _, component := range p {
		if component.isUnknown() {
			return nil
		}
		for _, object := range component.all() {
			builds.Rewrite(object.DeepCopy().Object, func(_ string, build image.Image) {
				unused = slices.DeleteFunc(unused, func(name string) bool { return name == build.Name })
			})
		}
	}
	return unused
}

// LearnSecrets adds the values of the plan's Secrets to a set.
func (p Plan) LearnSecrets(secrets *secret.Set) {
	for _, component := range p {
		for _, object := range component.all() {
			secrets.Learn(object.Object)
		}
	}
}

func (c Component) runsCertManager() bool { return c.Builtin == config.CertManager && c.Version == "" }

func (p Plan) runsCertManager() bool { return slices.ContainsFunc(p, Component.runsCertManager) }

// RequireCertManager fails when an object needs cert-manager and no component
// can bring it. It is for a cluster that starts bare.
func (p Plan) RequireCertManager() error {
	if slices.ContainsFunc(p, func(c Component) bool {
		return slices.Contains(c.offers(), groupKey(certManagerGroup)) || c.Run != "" || c.isUnknown()
	}) {
		return nil
	}
	for _, component := range p {
		if i := slices.IndexFunc(component.all(), Object.needsCertManager); i >= 0 {
			object := component.all()[i]
			return fmt.Errorf("%s: cert-manager is missing: %s of the component %q needs it; %s", object.At, object, component.Name, config.AddCertManager)
		}
	}
	return nil
}

func (o Object) needsCertManager() bool { return o.group() == certManagerGroup || o.asksForInjection() }

// isUnknown reports whether only a cluster can say what a chart holds.
func (c Component) isUnknown() bool { return c.chart != nil && c.released == nil }

// all returns the objects that the components will have, as far as they are known.
func (p Plan) all() []Object {
	var objects []Object
	for _, component := range p {
		if !component.Patch {
			objects = append(objects, component.all()...)
		}
	}
	return objects
}
