package plan

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/fetch"
)

func (c *Component) renderChart(ctx context.Context, fetcher fetch.Fetcher, kubernetes string) error {
	chart, err := helm.Load(ctx, fetcher, c.Component, kubernetes)
	if err != nil {
		return err
	}
	c.Chart = chart
	c.takeChartObjects()
	return nil
}

// takeChartObjects fills the component from its chart's preview.
func (c *Component) takeChartObjects() {
	c.Objects = manifest.Wrap(c.Chart.CRDs, c.At)
	c.ChartObjects = manifest.Wrap(c.Chart.Preview, c.At)
	// Helm cannot send a resource together with its CRD, so such a CRD is applied beforehand.
	for _, crd := range crdsOf(c.ChartObjects) {
		if slices.ContainsFunc(c.ChartObjects, crd.Defines) && !helm.IsHook(crd.Unstructured) {
			c.Objects = append(c.Objects, crd)
		}
	}
}

// apiVersions returns what the component adds to Helm's .Capabilities.APIVersions.
func (c Component) apiVersions() []string {
	if c.Patch {
		return nil
	}
	return apiVersionsOf(c.AllObjects())
}

func apiVersionsOf(crds []manifest.Object) []string {
	var versions []string
	for _, crd := range crds {
		for _, version := range crd.CRDVersions() {
			if version.Served {
				groupVersion := version.Kind.Group + "/" + version.Kind.Version
				versions = append(versions, groupVersion, groupVersion+"/"+version.Kind.Kind)
			}
		}
	}
	return versions
}

// standardAPIVersions returns those that every cluster of a version has, and that Helm does not assume without one.
func standardAPIVersions(kubernetes string) []string {
	versions := []string{
		"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService", "apiextensions.k8s.io/v1/CustomResourceDefinition",
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if !strings.Contains(kind.Version, "alpha") && !strings.Contains(kind.Version, "beta") && introducedAfter(kubernetes, kind) == nil {
			versions = append(versions, kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	return versions
}

// previewWithCapabilities renders again the charts that ask which APIs the cluster has, this time with the APIs
// of the components that they follow. That order is then fixed, so that a chart's conditional objects cannot reverse it.
func (p Plan) previewWithCapabilities(ctx context.Context, kubernetes string) error {
	for i := range p {
		if p[i].Chart == nil {
			continue
		}
		queries, err := p[i].Chart.ClusterQueries(ctx)
		if err != nil {
			return err
		}
		p[i].queries = queries
	}
	if !slices.ContainsFunc(p, func(c Component) bool { return c.queries.APIVersions }) {
		return nil
	}
	// A round may reveal CRDs of one chart that matter to another, so it is repeated until nothing is added.
	for range p {
		before := len(p.Objects())
		for _, component := range p.ordered() {
			at := p.Index(component.Name)
			p[at].After = component.After
			if component.queries.APIVersions {
				p.previewAgain(ctx, at, kubernetes)
			}
		}
		if len(p.Objects()) == before {
			break
		}
	}
	return nil
}

func (p Plan) previewAgain(ctx context.Context, at int, kubernetes string) {
	component := &p[at]
	// Of a chart's own CRDs, only those in a crds folder exist when it is rendered.
	versions := slices.Concat(standardAPIVersions(kubernetes), apiVersionsOf(manifest.Wrap(component.Chart.CRDs, component.At)))
	for i, other := range p {
		if i != at && p.follows(at, i) {
			versions = append(versions, other.apiVersions()...)
		}
	}
	// A chart that fails here may still render on the cluster, and says why if it does not.
	if component.Chart.PreviewWith(ctx, kubernetes, versions) == nil {
		component.takeChartObjects()
	}
}

// looksFor names an API or object of another component that may change what this one's chart renders.
func (c Component) looksFor(other Component) string {
	if !c.queries.APIVersions && len(c.queries.LookupKinds) == 0 && !c.NeedsClusterToRender() {
		return ""
	}
	own := c.apiVersions()
	for _, version := range other.apiVersions() {
		isGroupVersion := strings.Count(version, "/") == 1
		if isGroupVersion && !slices.Contains(own, version) && c.queries.Mention(version) {
			return "its chart may look for " + version
		}
	}
	for _, object := range other.AllObjects() {
		isLookedUp := slices.Contains(c.queries.LookupKinds, object.GetKind()) && c.queries.Mention(strconv.Quote(object.GetName()))
		if isLookedUp && !c.Has(other.RefTo(object)) {
			return "its chart may look up " + object.String()
		}
	}
	return ""
}
