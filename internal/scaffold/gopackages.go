package scaffold

import (
	"go/build/constraint"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
)

var (
	buildLine = regexp.MustCompile(`(?m)^//go:build .*`)
	// suiteTag matches the build tags that keep a suite out of a plain `go test`.
	suiteTag = regexp.MustCompile(`^(e2e|integration|system|envtest|functional)\w*$`)
)

// goPackage is a folder of Go files.
type goPackage struct {
	dir string
	// module is the folder of its go.mod.
	module string
	files  []string
	// imports are those of the package, and testImports those of its tests.
	imports, testImports []string
	hasTests             bool
	tags                 []string
}

// goPackages are those of all the repository's modules, in the order of their folders.
type goPackages struct {
	all      []*goPackage
	byImport map[string]*goPackage
}

func (r *repository) readGoPackages() goPackages {
	const maxDepth = 8
	packages := goPackages{byImport: map[string]*goPackage{}}
	modules, modulePaths := map[string]string{".": "."}, map[string]string{}
	r.walk(".", maxDepth, func(dir string) bool {
		modules[dir] = modules[path.Dir(dir)]
		if goMod := r.text(path.Join(dir, "go.mod")); goMod != "" {
			modules[dir], modulePaths[dir] = dir, modfile.ModulePath([]byte(goMod))
		}
		p := &goPackage{dir: dir, module: modules[dir]}
		for _, entry := range r.list(dir) {
			if file := path.Join(dir, entry.Name()); path.Ext(file) == ".go" {
				p.addFile(file, r.text(file))
			}
		}
		if len(p.files) > 0 {
			packages.all = append(packages.all, p)
			packages.byImport[path.Join(modulePaths[p.module], relativeTo(p.module, dir))] = p
		}
		return true
	})
	return packages
}

// relativeTo returns the path of a folder from one that holds it.
func relativeTo(outer, inner string) string {
	if outer == inner {
		return "."
	}
	return strings.TrimPrefix(inner, outer+"/")
}

func (p *goPackage) addFile(name, text string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly|parser.SkipObjectResolution)
	if err != nil {
		return
	}
	p.files = append(p.files, name)
	imports := &p.imports
	if strings.HasSuffix(name, "_test.go") {
		imports, p.hasTests = &p.testImports, true
		p.tags = distinct(append(p.tags, suiteTags(text)...)...)
	}
	for _, imported := range file.Imports {
		if importPath, _ := strconv.Unquote(imported.Path.Value); !slices.Contains(*imports, importPath) {
			*imports = append(*imports, importPath)
		}
	}
}

// suiteTags returns the tags of suites that a file is built with, and not without.
func suiteTags(text string) []string {
	expression, err := constraint.Parse(strings.TrimSpace(buildLine.FindString(text)))
	if err != nil {
		return nil
	}
	var tags []string
	isBuiltWithTags := expression.Eval(func(tag string) bool {
		if suiteTag.MatchString(tag) {
			tags = append(tags, tag)
		}
		return suiteTag.MatchString(tag) || tag == "linux"
	})
	if !isBuiltWithTags {
		return nil
	}
	return tags
}

// testedWith returns a package, and those of the repository that its tests import, directly or not.
func (packages goPackages) testedWith(p *goPackage) []*goPackage {
	found := []*goPackage{p}
	pending := slices.Concat(p.testImports, p.imports)
	for len(pending) > 0 {
		next := packages.byImport[pending[0]]
		pending = pending[1:]
		if next != nil && !slices.Contains(found, next) {
			found = append(found, next)
			pending = append(pending, next.imports...)
		}
	}
	return found
}

// testsImport reports whether a package's tests come to import one that matches.
func (packages goPackages) testsImport(p *goPackage, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(p.testImports, pattern.MatchString) ||
		slices.ContainsFunc(packages.testedWith(p), func(other *goPackage) bool {
			return slices.ContainsFunc(other.imports, pattern.MatchString)
		})
}
