package plan

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
)

func builtIn(t *testing.T, name, builtin string) Component {
	component := Component{Component: config.Component{Name: name, Builtin: builtin}}
	if err := component.renderBuiltIn(t.Context(), fetch.Fetcher{}); err != nil {
		t.Fatal(err)
	}
	return component
}

func TestWhatRunsPodsFollowsTheBuiltInCRDs(t *testing.T) {
	const deployment = "{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{image: a}]}}}}"
	p := Plan{
		{Component: config.Component{Name: "operator"}, Objects: manifesttest.Parse(t, deployment)},
		{Component: config.Component{Name: "settings"}, Objects: manifesttest.Parse(t, "{apiVersion: v1, kind: ConfigMap}")},
		builtIn(t, "cert-manager", config.CertManager),
		builtIn(t, "routes", config.GatewayAPICRDs),
	}
	got := map[string][]Dependency{}
	for _, component := range p.ordered() {
		if component.After != nil {
			got[component.Name] = component.After
		}
	}
	want := map[string][]Dependency{"operator": {{Name: "routes", Reason: "it may look for these CRDs as it starts"}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEachBuiltInCRDHasOneComponent(t *testing.T) {
	const own = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: probes.monitoring.coreos.com}}"
	p := Plan{
		builtIn(t, "first", config.PrometheusCRDs),
		builtIn(t, "second", config.PrometheusCRDs),
		{Component: config.Component{Name: "own"}, Objects: manifesttest.Parse(t, own)},
	}
	p.yieldBuiltInCRDs()
	got := []int{len(p[0].Objects), len(p[1].Objects), len(p[2].Objects)}
	if diff := cmp.Diff([]int{0, 9, 1}, got); diff != "" {
		t.Errorf("objects of each component (-want +got):\n%s", diff)
	}
}
