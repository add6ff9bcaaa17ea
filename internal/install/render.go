package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/install/applier"
	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/version"
)

const certManagerRelease = "https://github.com/cert-manager/cert-manager/releases/download/%s/cert-manager.yaml"

// RenderOptions say what is known of the cluster that a plan is for.
type RenderOptions struct {
	// LinkedKubernetes says that the cluster runs the Kubernetes that is linked into seatrial,
	// so objects of built-in kinds can be validated against its schemas.
	LinkedKubernetes bool
}

// Render reads every component's objects, and orders the components. It needs no cluster.
func Render(ctx context.Context, project *config.Config, fetcher fetch.Fetcher, options RenderOptions) (Plan, error) {
	var plan Plan
	var errs []error
	for _, settings := range project.Components {
		component := Component{Component: settings}
		err := component.render(ctx, fetcher, cmp.Or(project.Cluster.Version, version.Kubernetes()))
		if err == nil {
			component.dropRepeated(fetcher.Warn)
			// Another cluster may be older or newer than the types that we have.
			err = component.validate(options.LinkedKubernetes)
		}
		plan, errs = append(plan, component), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if err := plan.previewWithCapabilities(ctx, cmp.Or(project.Cluster.Version, version.Kubernetes())); err != nil {
		return nil, err
	}
	plan.shareCertManagerNamespace()
	plan.addImpliedNamespaces(project.Users)
	return plan.ordered(), nil
}

func (c *Component) render(ctx context.Context, fetcher fetch.Fetcher, kubernetes string) (err error) {
	switch {
	case c.Helm != nil:
		if c.chart, err = helm.Load(ctx, fetcher, c.Component, kubernetes); err == nil {
			c.takeChartObjects()
		}
	case c.Kustomize.Name != "":
		if c.Kustomize, err = fetcher.Local(ctx, c.Kustomize); err == nil {
			c.Objects, err = renderKustomization(ctx, fetcher, c.Component, kubernetes)
		}
	case c.Builtin == "":
		c.Objects, err = readManifests(ctx, fetcher, c.Manifests)
		c.Objects = append(c.Objects, asWritten(c.Inline)...)
	case c.Version != "":
		c.Objects, err = readRelease(ctx, fetcher, config.Path{Name: fmt.Sprintf(certManagerRelease, c.Version), At: c.At})
	default:
		err = c.renderCertManager()
	}
	return err
}

func readRelease(ctx context.Context, fetcher fetch.Fetcher, address config.Path) ([]Object, error) {
	data, shown, err := fetcher.Release(ctx, address)
	if err != nil {
		return nil, err
	}
	documents, err := input.ParseYAML(shown, data)
	objects, malformed := input.Objects(documents)
	return asWritten(objects), cmp.Or(err, malformed)
}

// dropRepeated keeps the last of the objects that have one name, which is what `kubectl apply` leaves.
func (c *Component) dropRepeated(warn func(error)) {
	if c.Patch || c.chart != nil {
		return
	}
	type identity struct {
		kind            schema.GroupKind
		namespace, name string
	}
	places := map[identity]int{}
	var kept []Object
	for _, object := range c.Objects {
		key := identity{object.GroupVersionKind().GroupKind(), c.refTo(object).Namespace, object.GetName()}
		place, repeated := places[key]
		if !repeated || key.name == "" {
			places[key] = len(kept)
			kept = append(kept, object)
			continue
		}
		if !reflect.DeepEqual(kept[place].Object, object.Object) {
			warn(input.Errorf(object.At, "%s is already defined at %s; only the last one counts", object, kept[place].At))
		}
		kept[place] = object
	}
	c.Objects = kept
}

func (c Component) validate(ownVersion bool) error {
	if len(c.Objects) == 0 && c.chart == nil && c.Run == "" {
		return input.Errorf(c.At, "the component %q has no objects; name files that hold some, or remove it", c.Name)
	}
	var errs []error
	seen := map[string]Object{}
	for _, object := range c.Objects {
		key := object.group() + " " + object.String()
		if object.GetName() == "" {
			errs = append(errs, input.Errorf(object.At, `the %s needs a "metadata.name"`, object.GetKind()))
		} else if first, repeated := seen[key]; repeated && c.Patch {
			errs = append(errs, input.Errorf(object.At, "%s is already defined at %s; remove one", object, first.At))
		}
		seen[key] = object
		// A patch may hold directives. The cluster's own message about a Secret would quote its value.
		if (ownVersion || object.is("Secret")) && !c.Patch && !object.definedBy(c.Objects) {
			// kubectl drops nulls before the cluster sees them, even under unknown keys.
			object.Unstructured = applier.WithoutNulls(object.Unstructured)
			errs = append(errs, checkSchema(object))
		}
	}
	return errors.Join(errs...)
}
