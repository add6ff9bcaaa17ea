package scaffold

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

var (
	envtestPackage = regexp.MustCompile(`^sigs\.k8s\.io/controller-runtime/pkg/envtest$`)
	// engineLibrary matches the packages that talk to a container engine itself, where no shim can answer.
	engineLibrary = regexp.MustCompile(`testcontainers-go|ory/dockertest|(docker/docker|moby/moby)/client|sigs\.k8s\.io/kind/pkg/cluster$`)
)

const whyNeedsEngine = "it starts containers through a library, which needs Docker"

// goSuite is an item of "tests" that runs a command.
type goSuite struct {
	Name, Run string
	Env       map[string]string
	Envtest   bool
	Shims     bool
	// Why is a comment on how it runs. Skip says why it is commented out, if it is.
	Why, Skip string

	// code is that of an end-to-end suite and its helpers.
	code string
}

// goTests are packages of one module that one command runs.
type goTests struct {
	module string
	// root is the folder of an end-to-end suite, which is run as a whole.
	root        string
	needsEngine bool
}

// goSuites returns the envtest, end-to-end and KUTTL suites.
func (r *repository) goSuites(ctx context.Context, images []image) []goSuite {
	packages := r.readGoPackages()
	var order []goTests
	members := map[goTests][]*goPackage{}
	for _, p := range packages.all {
		tests, isSuite := r.classify(packages, p)
		if !isSuite {
			continue
		}
		if members[tests] == nil {
			order = append(order, tests)
		}
		members[tests] = append(members[tests], p)
	}
	var envtest, endToEnd []goSuite
	for _, tests := range order {
		if tests.root == "" {
			envtest = append(envtest, r.envtestSuite(ctx, tests, members[tests], images))
		} else {
			endToEnd = append(endToEnd, r.endToEndSuite(ctx, packages, tests, members[tests]))
		}
	}
	// The plainest name goes to a suite that is run.
	slices.SortStableFunc(envtest, func(a, b goSuite) int { return len(a.Skip) - len(b.Skip) })
	return withUniqueSuiteNames(slices.Concat(envtest, endToEnd, r.kuttlSuites()))
}

// classify returns the tests that a package belongs to. Unit tests belong to none.
func (r *repository) classify(packages goPackages, p *goPackage) (goTests, bool) {
	if !p.hasTests {
		return goTests{}, false
	}
	usesCluster := func(file string) bool { return strings.Contains(r.text(file), "UseExistingCluster") }
	if packages.testsImport(p, envtestPackage) && (!strings.Contains(p.dir, "e2e") || !slices.ContainsFunc(p.files, usesCluster)) {
		return goTests{module: p.module, needsEngine: packages.testsImport(p, engineLibrary)}, true
	}
	root := endToEndRoot(p)
	return goTests{module: p.module, root: root}, root != ""
}

func withUniqueSuiteNames(suites []goSuite) []goSuite {
	taken := map[string]bool{}
	for i := range suites {
		for base, n := suites[i].Name, 2; taken[suites[i].Name]; n++ {
			suites[i].Name = fmt.Sprint(base, "-", n)
		}
		taken[suites[i].Name] = true
	}
	return suites
}

// envtestSuite runs only the packages that need an API server. The Makefile's target would also download tools and run all other tests.
func (r *repository) envtestSuite(ctx context.Context, tests goTests, members []*goPackage, images []image) goSuite {
	s := goSuite{Name: "envtest", Envtest: true, Why: "These start an API server of their own through envtest. They get seatrial's."}
	var folders []string
	for _, p := range members {
		folders = append(folders, p.dir)
	}
	made := r.recipe.GoTestSettings(ctx, tests.module)
	if len(made.Tags) == 0 && len(images) > 0 {
		made.Tags = images[0].Tags
	}
	s.Run, s.Env = goTestCommand(tests.module, folders, append(tagsOf(members), made.Tags...)), made.Env
	if tests.needsEngine {
		s.Skip = whyNeedsEngine
		r.note("the envtest suite in %s is commented out, since %s", someOf(folders), s.Skip)
		return s
	}
	r.note("the envtest suites in %s are run, on seatrial's API server", someOf(folders))
	return s
}

func tagsOf(packages []*goPackage) []string {
	var tags []string
	for _, p := range packages {
		tags = append(tags, p.tags...)
	}
	return tags
}

func goTestCommand(module string, folders, tags []string) string {
	words := []string{"go", "test"}
	if module != "." {
		words = append(words, "-C", module)
	}
	// Go would reuse an earlier result, since it cannot know that the cluster or the operator has changed.
	words = append(words, "-count=1", "-timeout=30m")
	if len(tags) > 0 {
		words = append(words, "-tags", strings.Join(distinct(tags...), ","))
	}
	for _, folder := range folders {
		words = append(words, packagePath(path.Clean(relativeTo(module, folder))))
	}
	return shellescape.QuoteCommand(words)
}
