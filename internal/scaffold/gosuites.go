package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

var (
	endToEndFolder = regexp.MustCompile(`(?i)(^|[/_-])e2e|(^|/)integration($|/)|tests?/(system|ginkgo)($|/)|system[_-]?tests?$`)
	buildTag       = regexp.MustCompile(`(?m)^//go:build (e2e|integration|system)\w*`)
)

// goSuite is a command for tests that the repository has, which is written as a comment.
type goSuite struct{ Run, Why string }

// goTests are the packages of one sort of tests.
type goTests struct {
	folders []string
	tags    []string
}

// goSuites names the envtest, end-to-end and KUTTL suites, which set up a cluster or the operator in their own way.
func (r *repository) goSuites() []goSuite {
	const maxDepth = 8
	var envtest, endToEnd goTests
	r.walk(".", maxDepth, func(dir string) bool {
		for _, entry := range r.list(dir) {
			r.classifyGoFile(path.Join(dir, entry.Name()), &envtest, &endToEnd)
		}
		return true
	})
	// A suite's other files need not import envtest.
	endToEnd.folders = slices.DeleteFunc(endToEnd.folders, func(folder string) bool {
		return slices.ContainsFunc(envtest.folders, func(other string) bool { return isWithin(other, strings.TrimSuffix(folder, "/...")) })
	})
	var suites []goSuite
	if len(envtest.folders) > 0 {
		r.note("the envtest suites in %s are commented out, since they start an API server of their own", envtest.summary())
		suites = append(suites, goSuite{envtest.command(), "These use envtest, which starts an API server of its own."})
	}
	if len(endToEnd.folders) > 0 {
		r.note("the Go end-to-end suites in %s are commented out, since they may build and install the operator themselves",
			endToEnd.summary())
		suites = append(suites, goSuite{endToEnd.command(), "These end-to-end tests may build and install the operator themselves."})
	}
	return append(suites, r.kuttlSuites()...)
}

// classifyGoFile adds a file's package to the sort of tests that it belongs to, if any.
func (r *repository) classifyGoFile(file string, envtest, endToEnd *goTests) {
	dir := path.Dir(file)
	top, _, _ := strings.Cut(dir, "/")
	isInTests := top == "test" || top == "tests"
	isTest := strings.HasSuffix(file, "_test.go")
	// Suites under a folder for tests may share a package that starts envtest.
	isHelper := isInTests && path.Ext(file) == ".go"
	if !isTest && !isHelper {
		return
	}
	text := r.text(file)
	usesCluster := strings.Contains(text, "UseExistingCluster") && strings.Contains(dir, "e2e")
	startsEnvtest := strings.Contains(text, `controller-runtime/pkg/envtest"`) && !usesCluster
	switch {
	case startsEnvtest && isTest:
		envtest.add(dir, text)
	case startsEnvtest:
		envtest.add(path.Join(path.Dir(dir), "..."), text)
	case isTest && (endToEndFolder.MatchString(dir) || isInTests || strings.Contains(text, "//go:build e2e")):
		endToEnd.add(path.Join(endToEndRoot(dir), "..."), text)
	}
}

// endToEndRoot returns the highest folder that is called after such tests, or else the one below the top.
func endToEndRoot(dir string) string {
	parts := strings.Split(dir, "/")
	for i := range parts {
		if folder := path.Join(parts[:i+1]...); endToEndFolder.MatchString(folder) {
			return folder
		}
	}
	return path.Join(parts[:min(2, len(parts))]...)
}

func (t *goTests) add(pattern, text string) {
	isCovered := slices.ContainsFunc(t.folders, func(other string) bool {
		tree, isTree := strings.CutSuffix(other, "/...")
		return other == pattern || isTree && isWithin(pattern, tree)
	})
	if !isCovered {
		t.folders = append(t.folders, pattern)
	}
	if tag := strings.TrimPrefix(buildTag.FindString(text), "//go:build "); tag != "" && !slices.Contains(t.tags, tag) {
		t.tags = append(t.tags, tag)
	}
}

func (t *goTests) summary() string {
	return strings.ReplaceAll(someOf(t.folders), "/...", "")
}

func (t *goTests) command() string {
	// Go would reuse an earlier result, since it cannot know that the operator has changed.
	words := []string{"go", "test", "-count=1"}
	if len(t.tags) > 0 {
		words = append(words, "-tags", strings.Join(t.tags, ","))
	}
	for _, folder := range t.folders {
		words = append(words, shellescape.Quote(packagePath(folder)))
	}
	return strings.Join(words, " ")
}
