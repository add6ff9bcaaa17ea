package plan

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/install/apply"
	"github.com/seatrial/seatrial/internal/install/kustomize"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/version"
)

// Options say what is known of the cluster that a plan is for.
type Options struct {
	// LinkedKubernetes says that the cluster runs the Kubernetes that is linked into seatrial, so objects
	// of built-in kinds can be validated against its schemas. Another cluster may be older or newer.
	LinkedKubernetes bool
}

// Render reads every component's objects, and orders the components.
func Render(ctx context.Context, project *config.Config, fetcher fetch.Fetcher, options Options) (Plan, error) {
	kubernetes := cmp.Or(project.Cluster.Version, version.Kubernetes())
	if options.LinkedKubernetes {
		var err error
		if kubernetes, err = version.Embedded(project.Cluster.Version); err != nil {
			return nil, err
		}
	}
	var p Plan
	var errs []error
	for _, settings := range project.Components {
		component := Component{Component: settings}
		if err := component.render(ctx, fetcher, kubernetes); err != nil {
			errs = append(errs, err)
			continue
		}
		component.dropRepeated(fetcher.Warn)
		errs = append(errs, component.validate(options))
		if options.LinkedKubernetes {
			errs = append(errs, component.checkVersion(kubernetes, project.Cluster.APIServerFlags))
		}
		p = append(p, component)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if err := p.previewWithCapabilities(ctx, kubernetes); err != nil {
		return nil, err
	}
	for i := range p {
		if err := p[i].placeHostCommand(); err != nil {
			return nil, err
		}
	}
	p.shareCertManagerNamespace()
	p.yieldBuiltInCRDs()
	p.addImpliedNamespaces(project.Users)
	return p.ordered(), nil
}

func (c *Component) render(ctx context.Context, fetcher fetch.Fetcher, kubernetes string) error {
	switch {
	case c.Helm != nil:
		return c.renderChart(ctx, fetcher, kubernetes)
	case c.Kustomize.Name != "":
		return c.renderKustomization(ctx, fetcher, kubernetes)
	case c.Builtin != "":
		return c.renderBuiltIn(ctx, fetcher)
	}
	return c.renderManifests(ctx, fetcher)
}

func (c *Component) renderKustomization(ctx context.Context, fetcher fetch.Fetcher, kubernetes string) error {
	folder, err := fetcher.Local(ctx, c.Kustomize)
	if err != nil {
		return err
	}
	c.Kustomize = folder
	c.Objects, err = kustomize.Render(ctx, fetcher, c.Component, kubernetes)
	return err
}

func (c *Component) renderManifests(ctx context.Context, fetcher fetch.Fetcher) error {
	objects, err := readManifests(ctx, fetcher, c.Manifests)
	if err != nil {
		return err
	}
	c.Objects = slices.Concat(objects, manifest.FromInput(c.Inline))
	return nil
}

// dropRepeated keeps the last of the objects that have one name, which is what `kubectl apply` leaves.
func (c *Component) dropRepeated(warn func(error)) {
	if c.Patch || c.Chart != nil {
		return
	}
	type identity struct {
		kind            schema.GroupKind
		namespace, name string
	}
	places := map[identity]int{}
	var kept []manifest.Object
	for _, object := range c.Objects {
		key := identity{object.GroupVersionKind().GroupKind(), c.RefTo(object).Namespace, object.GetName()}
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

func (c Component) validate(options Options) error {
	if len(c.Objects) == 0 && c.Chart == nil && c.Run == "" && c.Host == nil {
		return input.Errorf(c.At, "the component %q has no objects; name files that hold some, or remove it", c.Name)
	}
	var errs []error
	seen := map[string]manifest.Object{}
	crds := crdsOf(c.Objects)
	for _, object := range c.Objects {
		key := object.Group() + " " + object.String()
		if object.GetName() == "" {
			errs = append(errs, input.Errorf(object.At, `the %s needs a "metadata.name"`, object.GetKind()))
		} else if first, repeated := seen[key]; repeated && c.Patch {
			errs = append(errs, input.Errorf(object.At, "%s is already defined at %s; remove one", object, first.At))
		}
		seen[key] = object
		// A patch may hold directives that no schema has.
		if c.Patch || object.DefinedBy(crds) {
			continue
		}
		// A Secret is checked for any cluster, whose own message would quote its value.
		if options.LinkedKubernetes || object.Is("Secret") {
			// kubectl drops nulls before the cluster sees them, even under unknown keys.
			object.Unstructured = apply.WithoutNulls(object.Unstructured)
			errs = append(errs, checkSchema(object))
		}
	}
	return errors.Join(errs...)
}
