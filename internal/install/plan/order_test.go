package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
	"github.com/seatrial/seatrial/internal/project/config"
)

func crd(group string) string {
	return "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {names: {kind: Thing}, group: " + group + "}}"
}

// drawLayers returns components that each use some of those before, and the names of what each uses.
func drawLayers(t *rapid.T) (Plan, map[string][]string) {
	var plan Plan
	uses := map[string][]string{}
	for i := range rapid.IntRange(1, 6).Draw(t, "components") {
		name := fmt.Sprintf("c%d", i)
		documents := []string{crd(name), fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name)}
		for _, earlier := range plan {
			forms := []string{"", "{apiVersion: %s/v1, kind: Thing}", "{apiVersion: v1, kind: Secret, metadata: {namespace: %s}}"}
			if form := rapid.SampledFrom(forms).Draw(t, "use"); form != "" {
				documents = append(documents, fmt.Sprintf(form, earlier.Name))
				uses[name] = append(uses[name], earlier.Name)
			}
		}
		plan = append(plan, Component{Component: config.Component{Name: name}, Objects: manifesttest.Parse(t, documents...)})
	}
	return plan, uses
}

func TestComponentsFollowWhatTheyUse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan, uses := drawLayers(t)
		var placed []string
		for _, component := range rapid.Permutation(plan).Draw(t, "file").ordered() {
			for _, used := range uses[component.Name] {
				if !slices.Contains(placed, used) {
					t.Fatalf("%s comes before %s", component.Name, used)
				}
			}
			placed = append(placed, component.Name)
		}
		if len(placed) != len(plan) {
			t.Fatalf("only %v are left", placed)
		}
	})
}

func TestNeedsWinOverInference(t *testing.T) {
	plan := Plan{
		{Component: config.Component{Name: "first"}, Objects: manifesttest.Parse(t, "{apiVersion: a/v1, kind: Thing}")},
		{Component: config.Component{Name: "second", Needs: []string{"first"}}, Objects: manifesttest.Parse(t, crd("a"))},
	}
	if got := plan.ordered()[0].Name; got != "first" {
		t.Errorf("%s goes first", got)
	}
}

func TestWebhooksAndCommandsOrderOnlyWhatTheyMust(t *testing.T) {
	const (
		podHook = `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
			webhooks: [{name: h, clientConfig: {}, rules: [{apiGroups: [''], resources: [pods]}]}]}`
		deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {template: {}}}"
	)
	a, b := fmt.Sprintf(deployment, "a"), fmt.Sprintf(deployment, "b")
	patch := component(t, "patch", a)
	script := Component{Component: config.Component{Name: "script", Run: "true"}}
	patch.Patch = true
	for want, plan := range map[string]Plan{
		"map: hook: app:hook": {
			component(t, "app", a), component(t, "map", "{apiVersion: v1, kind: ConfigMap}"), component(t, "hook", podHook),
		},
		"one: two:one":                 {component(t, "one", podHook, a), component(t, "two", podHook, b)},
		"app: patch:app":               {patch, component(t, "app", a)},
		"a: script:a b:script":         {component(t, "a", crd("a")), script, component(t, "b", crd("b"))},
		"script: crds:script use:crds": {component(t, "use", "{apiVersion: a/v1, kind: Thing}"), script, component(t, "crds", crd("a"))},
	} {
		var got []string
		for _, placed := range plan.ordered() {
			var after []string
			for _, earlier := range placed.After {
				after = append(after, earlier.Name)
			}
			got = append(got, placed.Name+":"+strings.Join(after, ","))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestAConversionsServerFollowsItsCRD(t *testing.T) {
	plan := Plan{
		component(t, "operator", "{apiVersion: v1, kind: Service, metadata: {name: hook}}"),
		component(t, "crds", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			metadata: {name: things.a, annotations: {cert-manager.io/inject-ca-from: default/hook}},
			spec: {conversion: {webhook: {clientConfig: {service: {namespace: default, name: hook}}}}}}`),
	}.ordered()
	if crds := plan.ConvertedBy(plan[1]); plan[1].Name != "operator" || len(crds) != 1 {
		t.Errorf("%s is last, and proves %v", plan[1].Name, crds)
	}
}

func component(t manifesttest.T, name string, documents ...string) Component {
	return Component{Component: config.Component{Name: name}, Objects: manifesttest.Parse(t, documents...)}
}

// drawTangle returns components that use one another in any way, cycles included. As in a valid file, each needs only earlier ones.
func drawTangle(t *rapid.T) Plan {
	names := []string{"a", "b", "c", "d", "e"}[:rapid.IntRange(1, 5).Draw(t, "components")]
	var p Plan
	for i, name := range names {
		documents := []string{crd(name)}
		for _, used := range rapid.SliceOfN(rapid.SampledFrom(names), 0, 3).Draw(t, "uses") {
			documents = append(documents, "{apiVersion: "+used+"/v1, kind: Thing}")
		}
		next := component(t, name, documents...)
		if i > 0 {
			next.Needs = rapid.SliceOfN(rapid.SampledFrom(names[:i]), 0, 2).Draw(t, "needs")
		}
		if rapid.Bool().Draw(t, "command") {
			next.Run, next.Objects = "true", nil
		}
		p = append(p, next)
	}
	return p
}

func TestAnyComponentsCanBeInstalledInTheirOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := drawTangle(t)
		ordered := file.ordered()
		for _, written := range file {
			at := ordered.Index(written.Name)
			if at < 0 || len(ordered) != len(file) {
				t.Fatalf("%s is at %d of %d", written.Name, at, len(ordered))
			}
			comesLater := func(d Dependency) bool { return ordered.Index(d.Name) >= at }
			if slices.ContainsFunc(ordered[at].After, comesLater) {
				t.Fatalf("%s waits for %v, which do not all come before it", written.Name, ordered[at].After)
			}
			if slices.ContainsFunc(written.Needs, func(name string) bool { return !ordered[at].waitsFor(name) }) {
				t.Fatalf("%s needs %v, and waits for %v", written.Name, written.Needs, ordered[at].After)
			}
		}
	})
}

func TestADependencyHasItsReason(t *testing.T) {
	const hook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: v}, webhooks: [
		{name: h, clientConfig: {service: {namespace: default, name: s}}, rules: [{apiGroups: [""], resources: [secrets]}]}]}`
	const secretInN = "{apiVersion: v1, kind: Secret, metadata: {name: x, namespace: ns}}"
	for _, c := range []struct{ user, provider, want string }{
		{"{apiVersion: a/v1, kind: Thing, metadata: {name: x}}", crd("a"), "Thing x needs its CRD"},
		{"{apiVersion: a/v1, kind: Other, metadata: {name: x}}", crd("a"), "Other x needs the CRDs of a"},
		{secretInN, "{apiVersion: v1, kind: Namespace, metadata: {name: ns}}", "Secret ns/x needs the namespace ns"},
		{hook, "{apiVersion: v1, kind: Service, metadata: {name: s}}", "ValidatingWebhookConfiguration v needs the Service default/s"},
		{secretInN, hook, "the webhook h intercepts Secret ns/x"},
	} {
		ordered := Plan{component(t, "user", c.user), component(t, "provider", c.provider)}.ordered()
		if want := []Dependency{{Name: "provider", Reason: c.want}}; !slices.Equal(ordered[1].After, want) {
			t.Errorf("%s is last and waits for %v, want %v", ordered[1].Name, ordered[1].After, want)
		}
	}
}
