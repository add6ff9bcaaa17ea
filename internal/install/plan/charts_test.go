package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestChartsFollowWhatTheyLookFor(t *testing.T) {
	const (
		has     = `.Capabilities.APIVersions.Has "example.com/v1/Widget"`
		hasPDB  = `.Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget"`
		plain   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}"
		another = "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: another}}\n"
	)
	for name, c := range map[string]struct {
		template, after string
		objects         int
	}{
		"nothing":         {plain + "\n# a lookup of names", "", 1},
		"a kind":          {plain + "{{ if " + has + " }}" + another + "{{ end }}", "crds", 2},
		"a required kind": {plain + "{{ if not (" + has + `) }}{{ fail "no widgets" }}{{ end }}`, "crds", 1},
		"an absent kind":  {plain + `{{ if .Capabilities.APIVersions.Has "route.openshift.io/v1" }}` + another + "{{ end }}", "", 1},
		"a standard kind": {plain + "{{ if " + hasPDB + " }}" + another + "{{ end }}", "", 2},
		"another object":  {plain + `{{ if lookup "v1" "Secret" .Release.Namespace "own" }}` + another + "{{ end }}", "", 1},
		"an object":       {plain + `{{ if lookup "v1" "Secret" "default" "key" }}` + another + "{{ end }}", "secret", 1},
	} {
		plan := renderFiles(t, map[string]string{
			"seatrial.yaml": `{apiVersion: seatrial/v1, components: [
				{name: secret, manifests: [secret.yaml]}, {name: chart, helm: {chart: chart}}, {name: crds, manifests: [crd.yaml]}]}`,
			"secret.yaml":              "{apiVersion: v1, kind: Secret, metadata: {name: key}}",
			"crd.yaml":                 servedCRD("example.com"),
			"chart/Chart.yaml":         chartYAML,
			"chart/templates/all.yaml": c.template,
		})
		chart := plan[plan.Index("chart")]
		var after []string
		for _, earlier := range chart.After {
			after = append(after, earlier.Name)
		}
		if strings.Join(after, ",") != c.after || len(chart.ChartObjects) != c.objects {
			t.Errorf("looking for %s: it has %d objects, and follows %v", name, len(chart.ChartObjects), after)
		}
	}
}

func TestAChartIsPlannedWithoutTheAPIsThatComeAfterIt(t *testing.T) {
	const required = "{apiVersion: chart.example.com/v1, kind: Widget, metadata: {name: required}}"
	const optional = `{{ if .Capabilities.APIVersions.Has "app.example.com/v1" }}
{apiVersion: app.example.com/v1, kind: Widget, metadata: {name: optional}}
{{ end }}`
	for _, components := range []string{
		"{name: chart, helm: {chart: chart}}, {name: app, manifests: [app.yaml]}",
		"{name: app, manifests: [app.yaml]}, {name: chart, helm: {chart: chart}}",
	} {
		plan := renderFiles(t, map[string]string{
			"seatrial.yaml":            "{apiVersion: seatrial/v1, components: [" + components + "]}",
			"app.yaml":                 servedCRD("app.example.com") + "\n---\n" + required,
			"chart/Chart.yaml":         chartYAML,
			"chart/templates/all.yaml": servedCRD("chart.example.com") + "\n---\n" + optional,
		})
		if plan[0].Name != "chart" || len(plan[0].ChartObjects) != 1 {
			t.Errorf("%s: %s is first, with %v", components, plan[0].Name, plan[0].AllObjects())
		}
	}
}

const chartYAML = "{apiVersion: v2, name: chart, version: 1.0.0}"

func servedCRD(group string) string {
	return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%s}, "+
		"spec: {group: %[1]s, names: {kind: Widget}, versions: [{name: v1, served: true}]}}", group)
}
