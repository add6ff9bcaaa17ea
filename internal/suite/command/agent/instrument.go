package agent

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"text/template"
)

//go:embed agent.go.tmpl
var goAgentText string

var goAgent = template.Must(template.New("agent").Parse(goAgentText))

const ginkgoPath = "github.com/onsi/ginkgo/v2"

// testFile is a parsed _test.go file.
type testFile struct {
	path string
	text []byte
	tree *ast.File
	// tests are the functions that go test runs as tests.
	tests      []*ast.FuncDecl
	usesGinkgo bool
}

func parseTestFile(path string, text []byte) (testFile, error) {
	tree, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution|parser.ParseComments)
	if err != nil {
		return testFile{}, err
	}
	file := testFile{path: path, text: text, tree: tree}
	file.usesGinkgo = slices.ContainsFunc(tree.Imports, func(i *ast.ImportSpec) bool {
		imported := strings.Trim(i.Path.Value, "\"`")
		return imported == ginkgoPath || strings.HasPrefix(imported, ginkgoPath+"/dsl/")
	})
	for _, declaration := range tree.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && isTest(function) {
			file.tests = append(file.tests, function)
		}
	}
	return file, nil
}

func isTest(f *ast.FuncDecl) bool {
	if !strings.HasPrefix(f.Name.Name, "Test") || f.Recv != nil || f.Body == nil || f.Type.Params.NumFields() != 1 {
		return false
	}
	pointer, ok := f.Type.Params.List[0].Type.(*ast.StarExpr)
	if !ok {
		return false
	}
	name, ok := pointer.X.(*ast.SelectorExpr)
	return ok && name.Sel.Name == "T" && fmt.Sprint(name.X) == "testing"
}

// additions says what a file's agent reports.
type additions struct {
	// Class is the package's import path.
	Class         string
	Ginkgo, Tests bool
	// ID keeps the names of this file's agent apart from those of the package's other files.
	ID string
}

// instrument returns the file with an agent. Every line of the user's keeps its number.
func (f testFile) instrument(add additions) ([]byte, error) {
	add.ID = fmt.Sprintf("%.6x", sha256.Sum256([]byte(f.path)))
	var out bytes.Buffer
	copied := 0
	replace := func(from, to token.Pos, text string) {
		out.Write(f.text[copied : from-f.tree.FileStart])
		out.WriteString(text)
		copied = int(to - f.tree.FileStart)
	}
	imports := `; import (seatrialjson "encoding/json"; seatrialflag "flag"; seatrialfmt "fmt"; seatrialnet "net"; seatrialos "os")`
	if add.Ginkgo {
		imports += `; import seatrialginkgo "` + ginkgoPath + `"`
	}
	replace(f.tree.Name.End(), f.tree.Name.End(), imports)
	for _, test := range f.tests {
		if !add.Tests {
			break
		}
		parameter, name := test.Type.Params.List[0], "seatrialT"
		if len(parameter.Names) == 0 || parameter.Names[0].Name == "_" {
			replace(parameter.Pos(), parameter.Type.Pos(), name+" ")
		} else {
			name = parameter.Names[0].Name
		}
		replace(test.Body.Lbrace+1, test.Body.Lbrace+1, fmt.Sprintf("seatrialTest%s(%q, %s);", add.ID, test.Name.Name, name))
	}
	out.Write(f.text[copied:])
	if err := goAgent.Execute(&out, add); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
