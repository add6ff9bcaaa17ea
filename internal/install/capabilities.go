package install

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"
)

// apiVersions returns what the component's CRDs add to Helm's .Capabilities.APIVersions.
func (c Component) apiVersions() []string {
	var versions []string
	for _, crd := range c.all() {
		if c.Patch || !crd.is(kindCRD) {
			continue
		}
		for _, version := range items(crd.Object, "spec", "versions") {
			if version["served"] == true {
				groupVersion := fmt.Sprintf("%s/%v", crd.text("spec", "group"), version["name"])
				versions = append(versions, groupVersion, groupVersion+"/"+crd.text("spec", "names", "kind"))
			}
		}
	}
	return versions
}

// standardAPIVersions returns those that every cluster has, and that Helm does not assume without one.
func standardAPIVersions() []string {
	versions := []string{
		"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService", "apiextensions.k8s.io/v1/CustomResourceDefinition",
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if !strings.Contains(kind.Version, "alpha") && !strings.Contains(kind.Version, "beta") {
			versions = append(versions, kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	return versions
}

// previewWithCapabilities renders the charts that ask which APIs the cluster has once more, with those of the
// components that they follow. That order is kept, so that a chart's conditional objects cannot reverse it.
func (p Plan) previewWithCapabilities(ctx context.Context, kubernetes string) (err error) {
	for i := range p {
		if p[i].chart == nil {
			continue
		}
		if p[i].asks, err = p[i].chart.Questions(ctx); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(p, func(c Component) bool { return c.asks.APIs }) {
		return nil
	}
	// One chart's CRDs may become known only by this, and matter to another.
	for range p {
		before := len(p.all())
		for _, component := range p.ordered() {
			at := p.index(component.Name)
			p[at].After = component.After
			if component.asks.APIs {
				p.previewAgain(ctx, at, kubernetes)
			}
		}
		if len(p.all()) == before {
			break
		}
	}
	return nil
}

func (p Plan) previewAgain(ctx context.Context, at int, kubernetes string) {
	component := &p[at]
	// Of a chart's own CRDs, only those in its folders crds exist when it is rendered.
	versions := append(standardAPIVersions(), Component{Objects: component.wrap(component.chart.CRDs)}.apiVersions()...)
	for i, other := range p {
		if i != at && p.follows(at, i, map[int]bool{}) {
			versions = append(versions, other.apiVersions()...)
		}
	}
	// A chart that fails here may still render on the cluster, and says why if it does not.
	if component.chart.PreviewWith(ctx, kubernetes, versions) == nil {
		component.takeChartObjects()
	}
}

// looksFor names an API or object of another component that may change what this one's chart renders.
func (c Component) looksFor(other Component) string {
	if !c.asks.APIs && len(c.asks.Kinds) == 0 && !c.isUnknown() {
		return ""
	}
	own := c.apiVersions()
	for _, version := range other.apiVersions() {
		if strings.Count(version, "/") == 1 && !slices.Contains(own, version) && c.asks.Mention(version) {
			return "its chart may look for " + version
		}
	}
	for _, object := range other.all() {
		isAskedFor := slices.Contains(c.asks.Kinds, object.GetKind()) && c.asks.Mention(strconv.Quote(object.GetName()))
		if isAskedFor && !c.has(other.refTo(object)) {
			return "its chart may look up " + object.String()
		}
	}
	return ""
}
