package spec_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

func loadOne(t *testing.T, files map[string]string) spec.Test {
	t.Helper()
	tests, err := load(t, t.TempDir(), files)
	if err != nil || len(tests) != 1 {
		t.Fatalf("got %d tests and %v", len(tests), err)
	}
	return tests[0]
}

func loadOperation(t *testing.T, operation string) spec.Operation {
	t.Helper()
	return loadOne(t, map[string]string{"chainsaw-test.yaml": header + "spec: {steps: [{try: [{" + operation + "}]}]}"}).Steps[0].Try[0]
}

func TestNumberedFilesAreATest(t *testing.T) {
	test := loadOne(t, map[string]string{
		"My_Test/01-assert.yaml": object,
		"My_Test/01-errors.yaml": object,
		"My_Test/01-pod.yaml":    object,
		"My_Test/02-more.yml":    object,
		"My_Test/notes.yaml":     object,
	})
	var got []string
	for _, step := range test.Steps {
		for _, op := range step.Try {
			got = append(got, fmt.Sprintf("%s: %s %s", step.Name, op.Verb, op.Source.File))
		}
	}
	want := []string{
		"step 01: apply 01-pod.yaml", "step 01: assert 01-assert.yaml", "step 01: error 01-errors.yaml", "step 02: apply 02-more.yml",
	}
	if test.Name != "my-test" || !slices.Equal(got, want) {
		t.Errorf("got the test %q with %q", test.Name, got)
	}
}

func TestSeatrialsAnnotationsAreNotAsserted(t *testing.T) {
	const own = "seatrial/hold-for: 5s, seatrial/current-generation: 'true'"
	for metadata, want := range map[string]string{
		"{annotations: {" + own + "}}":          "none",
		"{name: a, annotations: {" + own + "}}": "{name: a}",
		"{annotations: {k: v, " + own + "}}":    "{annotations: {k: v}}",
	} {
		document := loadOperation(t, "assert: {resource: {apiVersion: v1, kind: Pod, metadata: "+metadata+"}}").Source.Inline[0]
		if got := match.Show(document.Object["metadata"]); got != want {
			t.Errorf("%s leaves %s, want %s", metadata, got, want)
		}
		if a := document.Annotations.Over(spec.Annotations{}); *a.HoldFor != 5*time.Second || !*a.CurrentGeneration {
			t.Errorf("%s gives %s and %t", metadata, a.HoldFor, *a.CurrentGeneration)
		}
	}
}

func TestWaitFor(t *testing.T) {
	for written, want := range map[string][]string{
		"deletion: {}":                          {"delete"},
		"creation: {}":                          {"create"},
		"condition: {name: Ready}":              {"condition", "Ready"},
		"jsonPath: {path: '{.a}', value: done}": {"jsonpath", "{.a}", "done"},
	} {
		if got := loadOperation(t, "wait: {apiVersion: v1, kind: Pod, for: {"+written+"}}").Kubectl.For; !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", written, got, want)
		}
	}
}

func TestAStepsArgumentsAreBoundAfterItsTemplatesDefaults(t *testing.T) {
	step := loadOne(t, map[string]string{
		"chainsaw-test.yaml": header + "spec: {steps: [{bindings: [{name: own, value: 1}], " +
			"use: {template: t.yaml, with: {bindings: [{name: argument, value: 1}]}}}]}",
		"t.yaml": "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: StepTemplate\nmetadata: {name: t}\n" +
			"spec: {bindings: [{name: default, value: 1}], try: [{sleep: {duration: 1s}}]}",
	}).Steps[0]
	var names []string
	for _, binding := range step.Bindings {
		names = append(names, string(binding.Name))
	}
	if !slices.Equal(names, []string{"own", "default", "argument"}) || len(step.Try) != 1 || step.Try[0].Duration != time.Second {
		t.Errorf("got the bindings %q and %+v", names, step.Try)
	}
}
