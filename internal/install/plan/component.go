package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/project/config"
)

// Component is a component of seatrial.yaml with its objects.
type Component struct {
	config.Component
	// Objects are those that seatrial applies itself, or with Patch the changes.
	Objects []manifest.Object
	// After lists the components that it waits for.
	After []Dependency

	// Chart is set if the component is a Helm release.
	Chart *helm.Chart
	// ChartObjects are the chart's objects and hooks, as far as they are known without a cluster.
	ChartObjects []manifest.Object
	queries      helm.ClusterQueries

	// OnHost is the Deployment in whose place Host runs, if that is set.
	OnHost manifest.Object

	// Placeholders are the built-in cert-manager's Deployments and roles. They run nothing, so they take no part in ordering.
	Placeholders []manifest.Object
}

// Describe says in a few words what the component is.
func (c Component) Describe() string {
	switch {
	case c.Run != "":
		return "a command"
	case c.Patch:
		return "a patch of " + progress.Count(len(c.Objects), "object")
	case c.Chart != nil:
		return fmt.Sprintf("the Helm release %s/%s", c.Chart.Namespace, c.Chart.Name)
	case c.IsBuiltInCRDs():
		return progress.Count(len(c.Objects), "CRD") + ", unless the cluster has its own"
	case c.Builtin != "":
		return c.Builtin + " " + cmp.Or(c.Version, "on this machine") + ", unless the cluster has its own"
	}
	return progress.Count(len(c.Objects), "object")
}

// AllObjects returns the objects that the component will have, as far as they are known.
func (c Component) AllObjects() []manifest.Object { return slices.Concat(c.Objects, c.ChartObjects) }

// RefTo returns the Ref of one of the component's objects.
func (c Component) RefTo(object manifest.Object) manifest.Ref { return object.Ref(c.Namespace) }

// Has reports whether the component applies or patches an object itself, without Helm.
func (c Component) Has(ref manifest.Ref) bool {
	return c.contains(c.Objects, ref) || c.contains(c.Placeholders, ref)
}

// Releases reports whether an object is in the component's Helm release. Hooks are not.
func (c Component) Releases(ref manifest.Ref) bool {
	return slices.ContainsFunc(c.ChartObjects, func(object manifest.Object) bool {
		return !helm.IsHook(object.Unstructured) && c.RefTo(object).Same(ref)
	})
}

// Renders reports whether an object is among AllObjects.
func (c Component) Renders(ref manifest.Ref) bool { return c.contains(c.AllObjects(), ref) }

func (c Component) contains(objects []manifest.Object, ref manifest.Ref) bool {
	return slices.ContainsFunc(objects, func(object manifest.Object) bool {
		return object.GetName() == ref.Name && c.RefTo(object).Same(ref) // The name alone is much quicker to get.
	})
}

// UsesNamespace reports whether ref is a Namespace that one of the component's objects is in.
func (c Component) UsesNamespace(ref manifest.Ref) bool {
	isInside := func(object manifest.Object) bool { return c.RefTo(object).Namespace == ref.Name }
	return ref.Object().Is(manifest.Namespace) && slices.ContainsFunc(c.AllObjects(), isInside)
}

// NeedsClusterToRender reports whether the component is a chart whose objects are unknown without a cluster.
func (c Component) NeedsClusterToRender() bool { return c.Chart != nil && c.ChartObjects == nil }

// MayUseImages reports whether the component has to wait for the project's images.
func (c Component) MayUseImages() bool {
	return c.Chart != nil || c.Run != "" || slices.ContainsFunc(c.Objects, mayRunPods)
}

// mayRunPods is true of custom resources too, since their operator may make pods for them.
func mayRunPods(object manifest.Object) bool { return object.HasPods() || object.IsCustom() }
