// Package manifesttest makes objects from YAML, for tests.
package manifesttest

import (
	"strings"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/input"
)

// T is the part of testing.T and rapid.T that is needed here.
type T interface {
	Helper()
	Fatal(args ...any)
}

// Parse returns the objects of YAML documents, placed in a file f.yaml.
func Parse(t T, documents ...string) []manifest.Object {
	t.Helper()
	nodes, err := input.ParseYAML("f.yaml", []byte(strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	objects, err := input.Objects(nodes)
	if err != nil {
		t.Fatal(err)
	}
	return manifest.FromInput(objects)
}

// One is Parse for a document with one object.
func One(t T, document string) manifest.Object {
	t.Helper()
	return Parse(t, document)[0]
}
