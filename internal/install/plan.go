// Package install renders a project's components, applies them in order, and
// proves each one ready.
package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/install/certmanager"
	"github.com/seatrial/seatrial/internal/kube"
)

const certManagerGroup = "cert-manager.io"

// Plan is a project's components, in the order in which they are installed.
type Plan []Component

// Component is a component with its objects.
type Component struct {
	config.Component
	Objects []Object
}

// Object is an object to apply and the place that it came from.
type Object struct {
	*unstructured.Unstructured
	At input.Position
	// source is the object as it was written, if that is known.
	source input.Node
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

// Render reads every component's objects. It needs no cluster.
func Render(project *config.Config) (Plan, error) {
	var plan Plan
	var errs []error
	for _, component := range project.Components {
		objects, err := render(component)
		if err == nil {
			err = validate(component, objects)
		}
		plan, errs = append(plan, Component{Component: component, Objects: objects}), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return plan.ordered(), nil
}

func render(component config.Component) ([]Object, error) {
	switch {
	case component.Kustomize != "":
		return renderKustomization(component.Kustomize, component.At)
	case component.Builtin == "":
		return readManifests(component.Manifests)
	}
	crds, err := certmanager.CRDs()
	objects := make([]Object, len(crds))
	for i, crd := range crds {
		objects[i] = Object{Unstructured: crd, At: component.At}
	}
	return objects, err
}

func validate(component config.Component, objects []Object) error {
	if len(objects) == 0 {
		return input.Errorf(component.At, "the component %q has no objects; name files that hold some, or remove it", component.Name)
	}
	var errs []error
	seen := map[string]Object{}
	for _, object := range objects {
		key := object.group() + " " + object.String()
		if object.GetName() == "" {
			errs = append(errs, input.Errorf(object.At, `the %s needs a "metadata.name"`, object.GetKind()))
		} else if first, repeated := seen[key]; repeated {
			errs = append(errs, input.Errorf(object.At, "%s is already defined at %s; remove one", object, first.At))
		}
		seen[key] = object
		if !object.definedBy(objects) {
			errs = append(errs, checkSchema(object))
		}
	}
	return errors.Join(errs...)
}

// HasBuiltinCertManager reports whether cert-manager's controllers must run.
func (p Plan) HasBuiltinCertManager() bool {
	return slices.ContainsFunc(p, func(c Component) bool { return c.Builtin == config.CertManager })
}

// RequireCertManager fails when an object needs cert-manager and no component
// brings it.
func (p Plan) RequireCertManager() error {
	if slices.ContainsFunc(p, func(c Component) bool { return slices.Contains(c.offers(), groupKey(certManagerGroup)) }) {
		return nil
	}
	for _, component := range p {
		if i := slices.IndexFunc(component.Objects, Object.needsCertManager); i >= 0 {
			object := component.Objects[i]
			return fmt.Errorf("%s: cert-manager is missing: %s of the component %q needs it; %s", object.At, object, component.Name, config.AddCertManager)
		}
	}
	return nil
}

func (o Object) needsCertManager() bool {
	for key := range o.GetAnnotations() {
		if strings.HasPrefix(key, certManagerGroup+"/inject-ca-from") {
			return true
		}
	}
	return o.group() == certManagerGroup
}
