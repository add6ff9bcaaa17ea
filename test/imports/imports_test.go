// Package imports checks the import rules of docs/architecture.md.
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
	"testing"
)

const module = "github.com/seatrial/seatrial/"

type pkg struct {
	ImportPath, Dir        string
	GoFiles, Imports, Deps []string
}

func (p pkg) isUnder(dirs ...string) bool {
	return within(strings.TrimPrefix(p.ImportPath, module), dirs...)
}

func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

func packages(t *testing.T) []pkg {
	cmd := exec.Command("go", "list", "-json=ImportPath,Dir,GoFiles,Imports,Deps", module+"cmd/...", module+"internal/...")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var all []pkg
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		all = append(all, pkg{})
		if err := decoder.Decode(&all[len(all)-1]); err != nil {
			t.Fatal(err)
		}
	}
	if len(all) == 0 {
		t.Fatal("go list found no packages")
	}
	return all
}

func TestOnlyRolesLinkServerCode(t *testing.T) {
	for _, p := range packages(t) {
		linked := p.Deps
		if p.isUnder("cmd/seatrial") {
			linked = slices.DeleteFunc(p.Imports, func(path string) bool { return within(path, module+"internal/embedded") })
		}
		for _, path := range linked {
			if !p.isUnder("internal/embedded") && within(path, module+"internal/embedded", "k8s.io/kubernetes", "go.etcd.io/etcd/server", "github.com/cert-manager") {
				t.Errorf("%s links %s", p.ImportPath, path)
			}
		}
	}
}

func TestThePipelineRunsOneWay(t *testing.T) {
	order := []string{"config", "fetch", "image", "cluster", "install", "user", "suite", "scaffold", "env", "cli"}
	stage := func(path string) int {
		return slices.IndexFunc(order, func(name string) bool { return within(path, module+"internal/"+name) })
	}
	for _, p := range packages(t) {
		for _, path := range p.Imports {
			later := stage(p.ImportPath) >= 0 && stage(path) > stage(p.ImportPath)
			foundation := p.isUnder("internal/api/event", "internal/project/input", "internal/kube", "internal/sys/process", "internal/sys/reexec", "internal/secret") && within(path, module+"internal")
			if later || foundation || within(path, module+"internal/report") && !p.isUnder("internal/cli") {
				t.Errorf("%s imports %s", p.ImportPath, path)
			}
		}
	}
}

// Chainsaw's runner is built on testing.MainStart, and its loaders bring two cloud SDKs.
func TestOnlyChainsawsMatcherIsImported(t *testing.T) {
	const chainsaw = "github.com/kyverno/chainsaw/pkg"
	allowed := []string{chainsaw + "/apis", chainsaw + "/engine/checks", chainsaw + "/engine/bindings", chainsaw + "/engine/templating"}
	for _, p := range packages(t) {
		for _, path := range p.Imports {
			if within(path, chainsaw) && !within(path, allowed...) {
				t.Errorf("%s imports %s", p.ImportPath, path)
			}
		}
	}
}

// Each further import puts off the launcher's init, and so slows every container.
func TestTheLauncherStaysSmall(t *testing.T) {
	for _, p := range packages(t) {
		for _, path := range p.Deps {
			first, _, _ := strings.Cut(path, "/")
			if p.isUnder("internal/embedded/cri/launch") && strings.Contains(first, ".") && !within(path, "golang.org/x/sys", module+"internal/embedded/rootfs", module+"internal/embedded/cri/seccomp") {
				t.Errorf("the launcher links %s", path)
			}
		}
	}
}

func TestOnlyTheReportPrints(t *testing.T) {
	for _, p := range packages(t) {
		// These hand the streams on, or write to the cluster's log.
		if p.isUnder("cmd", "internal/cli", "internal/report", "internal/embedded", "internal/sys/reexec", "internal/sys/process") {
			continue
		}
		for _, name := range p.GoFiles {
			positions := token.NewFileSet()
			file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if selector, ok := node.(*ast.SelectorExpr); ok && prints(selector) {
					t.Errorf("%s prints; emit an event instead", positions.Position(node.Pos()))
				}
			}
		}
	}
}

func prints(selector *ast.SelectorExpr) bool {
	from, _ := selector.X.(*ast.Ident)
	name := from.String() + "." + selector.Sel.Name
	return name == "os.Stdout" || name == "os.Stderr" || strings.HasPrefix(name, "fmt.Print") || strings.HasPrefix(name, "log.Print")
}

func TestNothingIsReplaced(t *testing.T) {
	output, err := exec.Command("go", "mod", "edit", "-json").Output()
	var file struct{ Replace, Exclude []any }
	if err != nil || json.Unmarshal(output, &file) != nil {
		t.Fatalf("reading go.mod: %v", err)
	}
	if len(file.Replace)+len(file.Exclude) > 0 {
		t.Errorf("go.mod replaces %v and excludes %v", file.Replace, file.Exclude)
	}
}
