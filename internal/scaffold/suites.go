package scaffold

import (
	"path"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// firstSuite is the folder for the first test, and for those that follow it.
func (r *repository) firstSuite() string {
	if r.has("tests") && !r.has("test") {
		return "tests/chainsaw"
	}
	return "test/chainsaw"
}

// suites returns the first test's folder, and those of the Chainsaw tests that are there already.
func (r *repository) suites() []string {
	const deepest = 8
	suites := []string{r.firstSuite()}
	r.walk(".", deepest, func(dir string) bool {
		for _, name := range spec.Defaults().TestFiles() {
			if file := path.Join(dir, name); r.has(file) && !slices.Contains(suites, suiteOf(file)) {
				suites = append(suites, suiteOf(file))
			}
		}
		return true
	})
	return slices.DeleteFunc(slices.Clone(suites), func(inner string) bool {
		return slices.ContainsFunc(suites, func(outer string) bool { return strings.HasPrefix(inner, outer+"/") })
	})
}

// suiteOf returns the folder above a test's own, to a depth of two, but never the whole repository.
func suiteOf(file string) string {
	parts := strings.Split(file, "/")
	return path.Join(parts[:min(max(len(parts)-2, 1), 2)]...)
}
