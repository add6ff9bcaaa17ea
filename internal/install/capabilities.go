package install

import (
	"context"
	"fmt"
	"slices"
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

// previewWithCapabilities renders the charts that ask which APIs the cluster has once more, with those that it will have.
func (p Plan) previewWithCapabilities(ctx context.Context, kubernetes string) (err error) {
	for i := range p {
		if p[i].chart == nil {
			continue
		}
		if p[i].asks, err = p[i].chart.Questions(ctx); err != nil {
			return err
		}
	}
	// One chart's CRDs may become known only by this, and matter to another.
	for range p {
		before := len(p.all())
		for i := range p {
			if p[i].asks.APIs {
				p.previewAgain(ctx, i, kubernetes)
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
		if i != at && !p.needs(other, component.Name) {
			versions = append(versions, other.apiVersions()...)
		}
	}
	// A chart that fails here may still render on the cluster, and says why if it does not.
	if component.chart.PreviewWith(ctx, kubernetes, versions) == nil {
		component.takeChartObjects()
	}
}

// needs reports whether the file puts a component after the named one, directly or not.
func (p Plan) needs(component Component, name string) bool {
	return slices.Contains(component.Needs, name) ||
		slices.ContainsFunc(p, func(other Component) bool {
			return slices.Contains(component.Needs, other.Name) && p.needs(other, name)
		})
}

// looksFor names an API of another component that may change what this one's chart renders.
func (c Component) looksFor(other Component) string {
	if !c.asks.APIs && !c.asks.Objects {
		return ""
	}
	own := c.apiVersions()
	for _, version := range other.apiVersions() {
		if strings.Count(version, "/") == 1 && !slices.Contains(own, version) && c.asks.Mention(version) {
			return "its chart may look for " + version
		}
	}
	return ""
}

// dependsOnCluster reports whether any object in the cluster may change what a chart renders.
func (c Component) dependsOnCluster() bool { return c.isUnknown() || c.asks.Objects }
