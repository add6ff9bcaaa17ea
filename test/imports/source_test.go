package imports

import (
	"encoding/json"
	"go/ast"
	"go/token"
	"go/types"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestOnlyTheReportPrints(t *testing.T) {
	prints := func(node ast.Node) bool {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			return false
		}
		name := types.ExprString(selector)
		return name == "os.Stdout" || name == "os.Stderr" || strings.HasPrefix(name, "fmt.Print") || strings.HasPrefix(name, "log.Print")
	}
	for _, p := range packages(t) {
		// These hand the streams on, write to the cluster's log, or answer as etcd and kube-apiserver.
		if !p.isMain() && !p.isUnder("cli", "report", "embedded", "envtest/early", "sys/reexec", "sys/process") {
			p.forbid(t, prints, "emit an event in place of printing")
		}
	}
}

func TestNoCodeComparesAProvidersName(t *testing.T) {
	isProvider := func(expression ast.Expr) bool {
		text := types.ExprString(expression)
		names := []string{"config.Embedded", "config.Kind", "config.Existing", "config.Commands"}
		return strings.HasSuffix(text, ".Provider") || slices.Contains(names, text)
	}
	compares := func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BinaryExpr:
			return (node.Op == token.EQL || node.Op == token.NEQ) && (isProvider(node.X) || isProvider(node.Y))
		case *ast.SwitchStmt:
			return node.Tag != nil && isProvider(node.Tag)
		case *ast.CaseClause:
			return slices.ContainsFunc(node.List, isProvider)
		}
		return false
	}
	for _, p := range packages(t) {
		// The loader checks which keys go with which provider.
		if !p.isUnder("cluster", "project/config") {
			p.forbid(t, compares, "ask for a trait or a capability of internal/cluster in place of the provider's name")
		}
	}
}

func TestLinknamesAreInOnePlace(t *testing.T) {
	isLinkname := func(node ast.Node) bool {
		comment, ok := node.(*ast.Comment)
		return ok && strings.HasPrefix(comment.Text, "//go:linkname")
	}
	for _, p := range packages(t) {
		// The agent is compiled into users' programs, and not into seatrial.
		if !p.isUnder("embedded/upstream", "image/coveragent") {
			p.forbid(t, isLinkname, "move the linkname to internal/embedded/upstream, where a test watches its target")
		}
	}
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
