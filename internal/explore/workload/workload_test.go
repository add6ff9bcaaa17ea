package workload_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/exploretest"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/project/config"
)

func wantSteps(t *testing.T, steps workload.Steps, want ...string) {
	t.Helper()
	var got []string
	for i := range steps {
		got = append(got, steps.Describe(i))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestATestsWritesBecomeStepsWithoutItsCleanUp(t *testing.T) {
	trace := new(exploretest.Trace).
		Create(faults.User, "Namespace chainsaw-x1", "{}").
		Create(faults.User, "Widget chainsaw-x1/a", "{spec: {size: 1, peer: b.chainsaw-x1.svc}, status: {ready: true}}").
		Create(faults.Operator, "Secret chainsaw-x1/a", "{}").
		Update(faults.Operator, "Widget chainsaw-x1/a", "metadata: {finalizers: [example.com/f]}").
		Update(faults.User, "Widget chainsaw-x1/a", "spec: {size: 2}").
		Delete(faults.User, "Secret chainsaw-x1/a").
		Delete(faults.User, "Widget chainsaw-x1/a").
		Delete(faults.User, "Namespace chainsaw-x1")
	steps := new(workload.Recording).Test(trace.Changes)
	wantSteps(t, steps.Completed(),
		"create Namespace explore", "create Widget explore/a", "update Widget explore/a: spec.size: 1 → 2", "delete Secret explore/a",
		"delete Widget explore/a")
	if diff := cmp.Diff(exploretest.Fields("{metadata: {}, spec: {size: 1, peer: b.explore.svc}}"), steps[1].Fields); diff != "" {
		t.Error(diff)
	}
}

func TestATestStartsWithWhatEarlierOnesHaveLeftForIt(t *testing.T) {
	var recording workload.Recording
	trace := new(exploretest.Trace).
		Create(faults.User, "Namespace shared", "{}").Create(faults.User, "Widget shared/a", "spec: {size: 1}").
		Create(faults.User, "Widget shared/gone", "{}").Delete(faults.User, "Widget shared/gone").
		Create(faults.User, "Namespace other", "{}").Create(faults.User, "Widget other/b", "{}")
	recording.Test(trace.Changes)
	first := len(trace.Changes)
	trace.Update(faults.User, "Widget shared/a", "spec: {size: null}")
	wantSteps(t, recording.Test(trace.Changes[first:]),
		"create Namespace shared", "create Widget shared/a", "update Widget shared/a: spec.size: 1 → none")
	wantSteps(t, recording.Test(nil))
}

func TestFoldedUpdatesAreACreationOfTheLastState(t *testing.T) {
	keys := rapid.SampledFrom([]string{"a", "b", "c"})
	leaves := rapid.OneOf(rapid.Int64Range(0, 2).AsAny(), rapid.SliceOfN(keys.AsAny(), 1, 2).AsAny())
	specs := rapid.MapOf(keys, rapid.OneOf(leaves, rapid.MapOfN(keys, leaves, 1, 3).AsAny()))
	rapid.Check(t, func(t *rapid.T) {
		var steps workload.Steps
		var last map[string]any
		for i, spec := range rapid.SliceOfN(specs, 1, 4).Draw(t, "specs") {
			step := workload.Step{Action: workload.Create, Ref: exploretest.Ref("Widget ns/a")}
			step.Fields = workload.Content(map[string]any{"spec": spec})
			next := step.Fields
			if i > 0 {
				step.Action, step.Fields, step.Fold = workload.Update, workload.PatchBetween(last, next), true
			}
			steps, last = append(steps, step), next
		}
		before := steps.Hash()
		want := workload.Steps{{Action: workload.Create, Ref: steps[0].Ref, Fields: last}}
		if control := steps.Control(); control.Hash() != want.Hash() || steps.Hash() != before {
			t.Fatalf("the control is %v, want %v", control, want)
		}
	})
}

func TestSamplesAreWorkloadsInANamespaceOfTheirOwn(t *testing.T) {
	project := &config.Config{Dir: t.TempDir()}
	folder := filepath.Join(project.Dir, "config/samples")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"a.yaml":             "\ufeffapiVersion: example.com/v1\r\nkind: Widget\r\nmetadata: {name: a}\r\n",
		"b.yml":              "{apiVersion: example.com/v1, kind: Widget, metadata: {generateName: b-, namespace: shop}}",
		"broken.yaml":        "kind: [",
		"kustomization.yaml": "resources: [a.yaml]",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var warnings []event.Event
	samples, err := workload.Samples(project, func(e event.Event) { warnings = append(warnings, e) })
	if err != nil || len(samples) != 3 || len(warnings) != 1 {
		t.Fatalf("got %v, with the warnings %v and the error %v", samples, warnings, err)
	}
	wantSteps(t, samples[2].Steps,
		"create Namespace explore", "create Widget explore/a", "create Namespace shop", "create Widget shop/b-sample")

	project.Explore.Samples = []config.Path{{Name: folder}}
	if _, err := workload.Samples(project, event.Discard); err == nil || !strings.Contains(err.Error(), "broken.yaml:") {
		t.Errorf("a mistake in a sample that was named gives %v", err)
	}
}
