package install

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

func parse(t rapid.TB, documents ...string) []Object {
	nodes, err := input.ParseYAML("f.yaml", []byte(strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	read, err := input.Objects(nodes)
	if err != nil {
		t.Fatal(err)
	}
	var objects []Object
	for _, object := range read {
		objects = append(objects, Object{Unstructured: object.Unstructured, At: object.Node.Position()})
	}
	return objects
}

func crd(group string) string {
	return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: %s, names: {kind: Thing}}}", group)
}

func TestComponentsFollowWhatTheyUse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var plan Plan
		uses := map[string][]string{}
		for i := range rapid.IntRange(1, 6).Draw(t, "components") {
			name := fmt.Sprintf("c%d", i)
			documents := []string{crd(name), fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name)}
			for _, earlier := range plan {
				forms := []string{"", "{apiVersion: %s/v1, kind: Thing}", "{apiVersion: v1, kind: Secret, metadata: {namespace: %s}}"}
				if form := rapid.SampledFrom(forms).Draw(t, "use"); form != "" {
					documents, uses[name] = append(documents, fmt.Sprintf(form, earlier.Name)), append(uses[name], earlier.Name)
				}
			}
			plan = append(plan, Component{Component: config.Component{Name: name}, Objects: parse(t, documents...)})
		}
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
		{Component: config.Component{Name: "first"}, Objects: parse(t, "{apiVersion: a/v1, kind: Thing}")},
		{Component: config.Component{Name: "second", Needs: []string{"first"}}, Objects: parse(t, crd("a"))},
	}
	if got := plan.ordered()[0].Name; got != "first" {
		t.Errorf("%s goes first", got)
	}
}

func TestWebhooksAndCommandsOrderOnlyWhatTheyMust(t *testing.T) {
	const (
		podHook    = "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks: [{name: h, clientConfig: {}, rules: [{apiGroups: [''], resources: [pods]}]}]}"
		deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {template: {}}}"
	)
	component := func(name string, documents ...string) Component {
		return Component{Component: config.Component{Name: name}, Objects: parse(t, documents...)}
	}
	patch, script := component("patch", fmt.Sprintf(deployment, "a")), Component{Component: config.Component{Name: "script", Run: "true"}}
	patch.Patch = true
	for want, plan := range map[string]Plan{
		"map: hook: app:hook":          {component("app", fmt.Sprintf(deployment, "a")), component("map", "{apiVersion: v1, kind: ConfigMap}"), component("hook", podHook)},
		"one: two:one":                 {component("one", podHook, fmt.Sprintf(deployment, "a")), component("two", podHook, fmt.Sprintf(deployment, "b"))},
		"app: patch:app":               {patch, component("app", fmt.Sprintf(deployment, "a"))},
		"a: script:a b:script":         {component("a", crd("a")), script, component("b", crd("b"))},
		"script: crds:script use:crds": {component("use", "{apiVersion: a/v1, kind: Thing}"), script, component("crds", crd("a"))},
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

func TestCustomResourcesWaitOnlyForWhatInterceptsThem(t *testing.T) {
	s := split(parse(t,
		"{apiVersion: guarded/v1, kind: Thing}", "{apiVersion: free/v1, kind: Thing}", "{apiVersion: foreign/v1, kind: Thing}",
		crd("guarded"), crd("free"),
		"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: [{clientConfig: {}, rules: [{apiGroups: [guarded]}]}]}",
	))
	if len(s[definition]) != 2 || len(s[extension]) != 1 || len(s[support]) != 1 || s[support][0].group() != "free" || len(s[dependent]) != 2 {
		t.Errorf("got %+v", s)
	}
}

func TestReadiness(t *testing.T) {
	const job, pod, thing = "{apiVersion: batch/v1, kind: Job, ", "{apiVersion: v1, kind: Pod, ", "{apiVersion: a/v1, kind: Thing, "
	for document, want := range map[string]verdict{
		job + "status: {active: 1, startTime: '2026-01-01T00:00:00Z'}}":   {},
		job + "status: {conditions: [{type: Complete, status: 'True'}]}}": {ready: true},
		job + "status: {conditions: [{type: Failed, status: 'True'}]}}":   {failed: true},
		pod + "status: {phase: Failed}}":                                  {failed: true},
		pod + "status: {phase: Running}}":                                 {},
		thing + "}":                                                       {},
		thing + "status: {conditions: [{type: Ready, status: 'True'}]}}":  {ready: true},
		thing + "metadata: {generation: 2}, status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}}": {},
	} {
		if got := judge(parse(t, document)[0].Unstructured, true); got.ready != want.ready || got.failed != want.failed {
			t.Errorf("%s is %+v", document, got)
		}
	}
}

func TestUnusedImagesAreNamed(t *testing.T) {
	plan := Plan{{Objects: parse(t, `{apiVersion: v1, kind: Pod, spec: {containers: [
		{image: "example.com/operator:v1", env: [{name: AGENT, value: example.com/agent}]}]}}`)}}
	var images []config.Image
	for _, name := range []string{"operator", "operator:v2", "opertor", "agent"} {
		images = append(images, config.Image{Name: "example.com/" + name})
	}
	if got, want := plan.UnusedImages(images), []string{"example.com/operator:v2", "example.com/opertor"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
