package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"

	"github.com/seatrial/seatrial/internal/project/input"
)

func loadFile(file string, outer Settings) ([]Test, []error) {
	documents, err := readDocuments(file)
	if err != nil {
		return nil, []error{err}
	}
	if len(documents) == 0 {
		return nil, []error{input.Errorf(input.Position{File: file, Line: 1}, "the file holds no test; write one or remove the file")}
	}
	var tests []Test
	var errs []error
	for _, document := range documents {
		l := loader{dir: filepath.Dir(file)}
		if !l.wellFormed(document, "Test", apiVersion, &v1alpha1.Test{}) || !l.require(document, "the Test", "metadata") {
			errs = append(errs, l.loadErrors...)
			continue
		}
		test := l.test(document, outer)
		test.LoadErrors = l.loadErrors
		test.Diagnostics = l.Diagnostics
		test.Invalid = l.takeInvalid(0)
		tests = append(tests, test)
	}
	return tests, errs
}

func (l *loader) test(document input.Node, outer Settings) Test {
	metadata, body := child(document, "metadata"), child(document, "spec")
	l.require(metadata, `"metadata"`, "name")
	concurrent := field[*bool](l, body, "concurrent")
	test := Test{
		Name:       field[string](l, metadata, "name"),
		At:         document.Position(),
		Dir:        l.dir,
		Metadata:   field[map[string]any](l, document, "metadata"),
		Labels:     field[map[string]string](l, metadata, "labels"),
		Skip:       field[bool](l, body, "skip"),
		Concurrent: concurrent == nil || *concurrent,
	}
	var err error
	test.Annotations, err = readAnnotations(document)
	l.invalid(err)
	var inside Settings
	test.Settings, inside = l.settings(body, outer)
	test.Namespace = l.flatNamespace(body, inside)
	for i, scenario := range child(body, "scenarios").Items() {
		test.Scenarios = append(test.Scenarios, Scenario{
			Name:     cmp.Or(field[string](l, scenario, "name"), fmt.Sprintf("scenario %d", i+1)),
			Bindings: l.bindings(child(scenario, "bindings"), outer),
		})
	}
	l.require(body, `"spec"`, "steps")
	if steps := child(body, "steps"); steps.IsList() && len(steps.Items()) == 0 {
		l.warn(input.Errorf(steps.Position(), "the test %q has no steps, so it passes without checking anything", test.Name))
	}
	for i, step := range child(body, "steps").Items() {
		test.Steps = append(test.Steps, l.step(step, i+1, inside))
	}
	test.Catch = l.catch(child(body, "catch"), inside)
	return test
}

var blocks = []string{"try", "catch", "finally", "cleanup"}

func (l *loader) step(node input.Node, number int, outer Settings) Step {
	step := Step{Name: cmp.Or(field[string](l, node, "name"), fmt.Sprintf("step %d", number)), At: node.Position()}
	var inside Settings
	step.Settings, inside = l.settings(node, outer)
	body := node
	if use := child(node, "use"); !use.IsNull() {
		template, found := l.stepTemplate(node, use)
		if !found {
			return step
		}
		body = template
		defaults := l.bindings(child(template, "bindings"), inside)
		arguments := l.bindings(child(child(use, "with"), "bindings"), inside)
		step.Bindings = slices.Concat(step.Bindings, defaults, arguments)
	}
	hasWork := slices.ContainsFunc(blocks, func(block string) bool { return len(child(body, block).Items()) > 0 })
	idle := input.Errorf(body.Position(), `the step has nothing to do; give it a "try" with at least one operation`)
	switch try, written := body.Get("try"); {
	case try.IsList() && len(try.Items()) == 0:
		l.loadError(idle)
	case !hasWork:
		l.warn(idle)
	case written && try.IsNull():
		key, _ := body.Key("try")
		l.warn(input.Errorf(key.Position(), `"try" is empty, so the step tests nothing`))
	}
	step.Try = l.operations(child(body, "try"), inside)
	step.Catch = l.catch(child(body, "catch"), inside)
	step.Finally = l.operations(child(body, "finally"), inside)
	step.Cleanup = l.operations(child(body, "cleanup"), inside)
	return step
}

// catch reads a catch block. Its run errors are warnings, since a passing test never runs it.
func (l *loader) catch(list input.Node, in Settings) []Operation {
	defer func(before bool) { l.filesMayChange = before }(l.filesMayChange)
	defer l.optional()()
	l.filesMayChange = true
	return l.operations(list, in)
}

// stepTemplate returns the spec of the template that a step uses. Paths in it
// stay relative to the test.
func (l *loader) stepTemplate(step, use input.Node) (input.Node, bool) {
	for _, block := range blocks {
		if key, found := step.Key(block); found && !child(step, block).IsNull() {
			l.loadError(input.Errorf(key.Position(), `a step with "use" cannot have %q; move it to the template or to another step`, block))
		}
	}
	if !l.require(use, `"use"`, "template") {
		return input.Node{}, false
	}
	name := field[string](l, use, "template")
	file := ResolvePath(l.dir, name)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		suggestion := input.SuggestPath(l.dir, file)
		l.loadError(input.Errorf(child(use, "template").Position(), "the template %q does not exist%s", name, suggestion))
		return input.Node{}, false
	}
	document, err := readOnlyDocument(file, "StepTemplate")
	if err != nil {
		l.loadError(err)
		return input.Node{}, false
	}
	return child(document, "spec"), l.wellFormed(document, "StepTemplate", apiVersion, &v1alpha1.StepTemplate{})
}

// ResolvePath resolves the path of a template or kubeconfig. Chainsaw joins even an
// absolute one to dir, so that is tried first.
func ResolvePath(dir, path string) string {
	joined := filepath.Join(dir, path)
	if _, err := os.Stat(joined); err != nil && filepath.IsAbs(path) {
		return path
	}
	return joined
}
