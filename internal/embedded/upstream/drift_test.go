package upstream

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const listFile = "testdata/upstream.txt"

var update = flag.Bool("update", false, "record the present hashes in "+listFile)

// dependency is a line of the list.
type dependency struct {
	line                    int
	ourFile                 string
	importPath, name, known string
}

func readList(t *testing.T) ([]string, []dependency) {
	text, err := os.ReadFile(listFile)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")
	var dependencies []dependency
	var ourFile string
	for i, line := range lines {
		switch fields := strings.Fields(line); {
		case len(fields) == 0, fields[0] == "#":
		case len(fields) == 1:
			ourFile = fields[0]
		case len(fields) == 3:
			listed := dependency{line: i, ourFile: ourFile, importPath: fields[0], name: fields[1], known: fields[2]}
			dependencies = append(dependencies, listed)
		default:
			t.Fatalf("%s:%d: want a file of ours, or a package, a name and a hash", listFile, i+1)
		}
	}
	return lines, dependencies
}

func TestUpstreamHasNotChanged(t *testing.T) {
	lines, dependencies := readList(t)
	dirs := findPackages(t, dependencies)
	for _, d := range dependencies {
		if _, err := os.Stat(filepath.Join("..", d.ourFile)); err != nil {
			t.Errorf("%s:%d: %v", listFile, d.line+1, err)
		}
		hash := hashDeclaration(t, dirs[d.importPath], d.name)
		switch {
		case hash == "":
			t.Errorf("%s no longer has %s: review internal/embedded/%s, then correct %s", d.importPath, d.name, d.ourFile, listFile)
		case *update:
			lines[d.line] = fmt.Sprintf("\t%s %s %s", d.importPath, d.name, hash)
		case hash != d.known:
			t.Errorf("%s has changed in %s: review internal/embedded/%s, then run this test with -update",
				d.name, dirs[d.importPath], d.ourFile)
		}
	}
	if *update {
		if err := os.WriteFile(listFile, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// The linker does not compare the types on the two sides of a linkname.
func TestEveryLinknameIsListed(t *testing.T) {
	_, dependencies := readList(t)
	linkname := regexp.MustCompile(`(?m)^\s*//go:linkname \w+ (\S+)\.(\w+)$`)
	found := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		source, err := os.ReadFile(path)
		for _, target := range linkname.FindAllStringSubmatch(string(source), -1) {
			found++
			isTarget := func(d dependency) bool {
				return d.importPath == target[1] && strings.TrimSuffix(d.name, "()") == target[2]
			}
			if !slices.ContainsFunc(dependencies, isTarget) {
				t.Errorf("%s links to %s.%s, which %s lacks", path, target[1], target[2], listFile)
			}
		}
		return err
	})
	if err != nil || found == 0 {
		t.Fatalf("found %d linknames, error %v", found, err)
	}
}

func TestWhichEditsChangeAHash(t *testing.T) {
	const original = "const limit = 5\ntype T struct{}\nfunc (t *T) Run(n int) int { return n }\nfunc Run() {}\n"
	for _, test := range []struct {
		name, old, new string
		changes        bool
	}{
		{"T.Run", "return n", "return n + 1", true},
		{"T.Run", "{ return n }", "{\n\t// A comment.\n\treturn n\n}", false},
		{"T.Run", "Run() {}", "Run() { println() }", false},
		{"Run", "Run() {}", "Run() { println() }", true},
		{"T.Run()", "return n", "return n + 1", false},
		{"T.Run()", "n int", "n int64", true},
		{"limit", "5", "6", true},
		{"limit", "limit", "renamed", true},
	} {
		hash := func(source string) string {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "p.go"), []byte("package p\n"+source), 0o644); err != nil {
				t.Fatal(err)
			}
			return hashDeclaration(t, dir, test.name)
		}
		before, after := hash(original), hash(strings.Replace(original, test.old, test.new, 1))
		if before == "" || (before != after) != test.changes {
			t.Errorf("%s, with %q for %q: the hash goes from %q to %q", test.name, test.new, test.old, before, after)
		}
	}
}

// findPackages returns the folder of each package, in the version that go.mod requires.
func findPackages(t *testing.T, dependencies []dependency) map[string]string {
	// Reading go.mod makes `go test` drop its cached result after an upgrade.
	if _, err := os.ReadFile("../../../go.mod"); err != nil {
		t.Fatal(err)
	}
	args := []string{"list", "-find", "-e", "-f", "{{.ImportPath}} {{.Dir}}"}
	for _, d := range dependencies {
		args = append(args, d.importPath)
	}
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	dirs := map[string]string{}
	for line := range strings.Lines(string(output)) {
		importPath, dir, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		dirs[importPath] = dir
	}
	return dirs
}

// hashDeclaration returns "" if the package in dir does not declare name.
func hashDeclaration(t *testing.T, dir, name string) string {
	name, signatureOnly := strings.CutSuffix(name, "()")
	var text bytes.Buffer
	for _, file := range filesMentioning(t, dir, name[strings.LastIndex(name, ".")+1:]) {
		node := declarations(file)[name]
		if node == nil {
			continue
		}
		if signatureOnly {
			node = node.(*ast.FuncDecl).Type
		}
		if err := printer.Fprint(&text, token.NewFileSet(), node); err != nil {
			t.Fatal(err)
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return hashTokens(text.Bytes())
}

// filesMentioning parses, without their comments, the files of a package that have a word in them.
func filesMentioning(t *testing.T, dir, word string) []*ast.File {
	entries, _ := os.ReadDir(dir) // A package that is gone declares nothing.
	var files []*ast.File
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".go" || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		source, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Contains(source, []byte(word)) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), entry.Name(), source, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

// declarations returns a file's functions, constants and variables by name, and its methods as Type.Method.
func declarations(file *ast.File) map[string]ast.Node {
	nodes := map[string]ast.Node{}
	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			nodes[receiverPrefix(declaration)+declaration.Name.Name] = declaration
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				if value, isValue := spec.(*ast.ValueSpec); isValue {
					nodes[value.Names[0].Name] = value
				}
			}
		}
	}
	return nodes
}

func receiverPrefix(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return ""
	}
	for node := range ast.Preorder(function.Recv.List[0].Type) {
		if name, isName := node.(*ast.Ident); isName {
			return name.Name + "."
		}
	}
	return ""
}

// hashTokens leaves out what depends on line breaks, so that a new version of the printer changes no hash.
func hashTokens(source []byte) string {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	hash := sha256.New()
	for {
		_, kind, literal := tokens.Scan()
		if kind == token.EOF {
			return fmt.Sprintf("%.6x", hash.Sum(nil))
		}
		if kind != token.SEMICOLON && kind != token.COMMA {
			_, _ = fmt.Fprintln(hash, kind, literal)
		}
	}
}
