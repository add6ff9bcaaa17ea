package spec

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/input"
)

const apiVersion = "chainsaw.kyverno.io/v1alpha1"

// loader builds one test and collects everything that is wrong with it.
type loader struct {
	dir  string
	errs []error
	// filesMayChange is set once a script could have written the files that
	// later operations name. They are then checked only when they are used.
	filesMayChange bool
}

func loadFile(file string) ([]Test, error) {
	documents, err := input.ReadYAML(file)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, input.Errorf(input.Position{File: file, Line: 1}, "the file holds no test; write one or remove the file")
	}
	var tests []Test
	var errs []error
	for _, document := range documents {
		l := loader{dir: filepath.Dir(file)}
		if l.wellFormed(document) {
			tests = append(tests, l.test(document))
		}
		errs = append(errs, l.errs...)
	}
	return tests, errors.Join(errs...)
}

// wellFormed checks keys and types against Chainsaw's own types, so that the
// rest of the loader can read any key without knowing where it is allowed.
func (l *loader) wellFormed(document input.Node) bool {
	if !document.IsMapping() {
		l.fail(document.Mismatch("a test", "a mapping"))
		return false
	}
	if kind, found := document.Get("kind"); found {
		if text, _ := kind.Text(); text != "Test" {
			l.fail(kind.Mismatch(`"kind"`, "Test"))
			return false
		}
	}
	l.fail(document.Decode(&v1alpha1.Test{}))
	if len(l.errs) == 0 && l.require(document, "the test", "apiVersion", "kind", "metadata", "spec") {
		if field[string](l, document, "apiVersion") != apiVersion {
			l.fail(child(document, "apiVersion").Mismatch(`"apiVersion"`, apiVersion))
		}
	}
	return len(l.errs) == 0
}

func (l *loader) test(document input.Node) Test {
	metadata, body := child(document, "metadata"), child(document, "spec")
	l.require(metadata, `"metadata"`, "name")
	l.refuseUnsupported(body, inTest)
	concurrent := field[*bool](l, body, "concurrent")
	test := Test{
		Name:                  field[string](l, metadata, "name"),
		At:                    document.Position(),
		Dir:                   l.dir,
		Metadata:              field[map[string]any](l, document, "metadata"),
		Skip:                  field[bool](l, body, "skip"),
		Concurrent:            concurrent == nil || *concurrent,
		Namespace:             l.namespace(body),
		FastNamespaceDeletion: field[bool](l, body, "fastNamespaceDeletion"),
	}
	l.filesMayChange = test.Skip
	var inside dialect
	test.Settings, inside = l.settings(body, dialect{compilers: apis.DefaultCompilers, template: true})
	l.require(body, `"spec"`, "steps")
	for i, step := range child(body, "steps").Items() {
		test.Steps = append(test.Steps, l.step(step, i+1, inside))
	}
	test.Catch = l.operations(child(body, "catch"), inside)
	return test
}

func (l *loader) namespace(body input.Node) string {
	name := field[string](l, body, "namespace")
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		l.fail(child(body, "namespace").Mismatch(`"namespace"`, "up to 63 lower-case letters, digits and dashes"))
	}
	return name
}

func (l *loader) step(node input.Node, number int, outer dialect) Step {
	step := Step{Name: field[string](l, node, "name")}
	if step.Name == "" {
		step.Name = fmt.Sprintf("step %d", number)
	}
	if !l.refuseUnsupported(node, inStep) && len(child(node, "try").Items()) == 0 {
		l.fail(input.Errorf(node.Position(), `the step has nothing to do; give it a "try" with at least one operation`))
	}
	var inside dialect
	step.Settings, inside = l.settings(node, outer)
	step.Try = l.operations(child(node, "try"), inside)
	step.Catch = l.operations(child(node, "catch"), inside)
	step.Finally = l.operations(child(node, "finally"), inside)
	step.Cleanup = l.operations(child(node, "cleanup"), inside)
	return step
}

func (l *loader) fail(err error) {
	if err != nil {
		l.errs = append(l.errs, err)
	}
}

// require reports whether node has a value for each of the keys.
func (l *loader) require(node input.Node, subject string, keys ...string) bool {
	complete := true
	for _, key := range keys {
		value := child(node, key)
		if text, isText := value.Text(); value.IsNull() || isText && text == "" {
			l.fail(input.Errorf(node.Position(), "%s needs %q", subject, key))
			complete = false
		}
	}
	return complete
}

// choice returns the text under key, which must be absent or one of allowed.
func (l *loader) choice(node input.Node, key string, allowed ...string) string {
	text := field[string](l, node, key)
	if text != "" && !slices.Contains(allowed, text) {
		l.fail(input.Errorf(child(node, key).Position(), "%q must be one of %s, not %q%s",
			key, strings.Join(allowed, ", "), text, input.Suggest(text, allowed)))
	}
	return text
}

// field returns the value under key, or zero when there is none.
func field[T any](l *loader, node input.Node, key string) T {
	var value T
	l.fail(child(node, key).Decode(&value))
	return value
}

// child returns the node under key; an absent one reads as null.
func child(node input.Node, key string) input.Node {
	value, _ := node.Get(key)
	return value
}
