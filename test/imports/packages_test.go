// Package imports checks the layout that docs/architecture.md describes.
package imports

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	module   = "github.com/seatrial/seatrial/"
	internal = module + "internal/"
)

type pkg struct {
	ImportPath, Dir        string
	GoFiles, Imports, Deps []string
}

// isUnder takes folders of internal.
func (p pkg) isUnder(dirs ...string) bool { return isOurs(p.ImportPath, dirs...) }

func (p pkg) isMain() bool { return p.ImportPath == module+"cmd/seatrial" }

// isOurs reports whether an import path is in one of these folders of internal.
func isOurs(path string, dirs ...string) bool {
	relative, found := strings.CutPrefix(path, internal)
	return found && within(relative, dirs...)
}

func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

var listPackages = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("go", "list", "-json=ImportPath,Dir,GoFiles,Imports,Deps", module+"cmd/...", module+"internal/...")
	cmd.Stderr = os.Stderr
	return cmd.Output()
})

func packages(t *testing.T) []pkg {
	output, err := listPackages()
	if err != nil {
		t.Fatal(err)
	}
	var all []pkg
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p pkg
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		all = append(all, p)
	}
	if len(all) == 0 {
		t.Fatal("go list found no packages")
	}
	return all
}

// forbid reports each node of a package's source, comments included, that isForbidden accepts.
func (p pkg) forbid(t *testing.T, isForbidden func(ast.Node) bool, advice string) {
	for _, name := range p.GoFiles {
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		nodes := slices.Collect(ast.Preorder(file))
		for _, group := range file.Comments {
			for _, comment := range group.List {
				nodes = append(nodes, comment)
			}
		}
		for _, node := range nodes {
			if isForbidden(node) {
				t.Errorf("%s: %s", positions.Position(node.Pos()), advice)
			}
		}
	}
}
