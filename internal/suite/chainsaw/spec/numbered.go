package spec

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"

	"github.com/seatrial/seatrial/internal/project/input"
)

var (
	numberedFile = regexp.MustCompile(`^(\d+)-(.*)\.ya?ml$`)
	// assertionName matches the names of numbered files that were probably meant as assertions.
	assertionName = regexp.MustCompile(`(?i)(^|[-_.])assert(s|ions?)?($|[-_.\d])|^errors?$`)
)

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
		if verb == Apply && assertionName.MatchString(parts[2]) && !kuttlAssertion.MatchString(file) {
			const problem = "this file is applied as a manifest; to check with it, name it %s-assert.yaml or %[1]s-errors.yaml"
			l.warn(input.Errorf(at, problem, number))
		}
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
	test := Test{Name: name, Dir: dir, Metadata: map[string]any{"name": name}, Concurrent: true, numbered: true}
	numbers := slices.Sorted(maps.Keys(steps))
	for i, number := range numbers {
		try := steps[number]
		if i > 0 && valueOf(number) <= valueOf(numbers[i-1]) {
			const problem = "step %s runs after step %s, since Chainsaw sorts them as text; give all numbers the same length"
			l.warn(input.Errorf(try[0].At, problem, number, numbers[i-1]))
		}
		// The verbs run in the order apply, assert, error, which happens to be alphabetical.
		slices.SortStableFunc(try, func(a, b Operation) int { return cmp.Compare(a.Verb, b.Verb) })
		test.Steps = append(test.Steps, Step{Name: "step " + number, At: try[0].At, Try: try})
	}
	test.At = test.Steps[0].At
	test.Diagnostics = l.Diagnostics
	return []Test{test}
}

func valueOf(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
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
