package spec

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"

	"github.com/seatrial/seatrial/internal/project/input"
)

var numberedFile = regexp.MustCompile(`^(\d+)-(.*)\.ya?ml$`)

// numberedTest makes a test of files such as 01-pod.yaml and 01-assert.yaml, if
// there are any. Each number is a step.
func numberedTest(dir string, files []string, outer Settings) []Test {
	l := loader{dir: dir}
	steps := map[string][]Operation{}
	for _, file := range files {
		parts := numberedFile.FindStringSubmatch(file)
		if parts == nil {
			continue
		}
		number, verb := parts[1], verbOfFile(parts[2])
		at := input.Position{File: filepath.Join(dir, file), Line: 1}
		source := &Source{File: v1alpha1.Expression(literalGlob.Replace(file)), At: at, dir: dir, verb: verb}
		documents, err := source.readFiles(string(source.File), l.warn)
		l.runError(err)
		l.checkDocuments(source, documents, outer)
		steps[number] = append(steps[number], Operation{Verb: verb, At: at, Source: source})
	}
	if len(steps) == 0 {
		return nil
	}
	name := strings.ToLower(strings.ReplaceAll(filepath.Base(dir), "_", "-"))
	test := Test{Name: name, Dir: dir, Metadata: map[string]any{"name": name}, Concurrent: true}
	for _, number := range slices.Sorted(maps.Keys(steps)) {
		try := steps[number]
		// The verbs run in the order apply, assert, error, which happens to be alphabetical.
		slices.SortStableFunc(try, func(a, b Operation) int { return cmp.Compare(a.Verb, b.Verb) })
		test.Steps = append(test.Steps, Step{Name: "step " + number, At: try[0].At, Try: try})
	}
	test.At = test.Steps[0].At
	test.Diagnostics = l.Diagnostics
	return []Test{test}
}

// verbOfFile takes the part of a numbered file's name after the number.
func verbOfFile(name string) Verb {
	switch name {
	case "assert":
		return Assert
	case "errors":
		return Error
	}
	return Apply
}
