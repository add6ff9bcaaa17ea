package scaffold

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/scaffold/recipe"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

var (
	openShiftWord       = regexp.MustCompile(`(?i)openshift|(^|[^a-z])(ocp|okd|rosa)($|[^a-z])`)
	installsCertManager = regexp.MustCompile(`jetstack|cert-manager/releases`)
	cloudWord           = regexp.MustCompile(`(?i)(^|[^a-z])(aws|eks|gcp|gke|azure|aks|ibmcloud|cloud)($|[^a-z])`)
)

// suite is an item of "tests".
type suite struct {
	recipe.ChainsawRun
	// Skip says why it is commented out, if it is.
	Skip string
}

// firstSuite is the folder for the first test, and for those that follow it.
func (r *repository) firstSuite() string {
	if r.has("tests") && !r.has("test") {
		return "tests/chainsaw"
	}
	return "test/chainsaw"
}

func isWithin(inner, outer string) bool {
	return inner == outer || outer == "." || strings.HasPrefix(inner, outer+"/")
}

// suites returns the first test's folder, and those of the Chainsaw tests that are there already.
func (r *repository) suites(ctx context.Context, components []*component) []suite {
	var suites []suite
	runs := r.recipe.ChainsawRuns(ctx)
	for _, run := range runs {
		suites = append(suites, suite{run, whyToSkip(run)})
	}
	for _, folder := range r.chainsawFolders(runs) {
		found := suite{ChainsawRun: recipe.ChainsawRun{Folder: folder}}
		found.Skip = whyToSkip(found.ChainsawRun)
		if found.Skip == "" && len(runs) > 0 {
			found.Skip = "no recipe of the repository runs it"
		}
		suites = append(suites, found)
	}
	first := suite{ChainsawRun: recipe.ChainsawRun{Folder: r.firstSuite()}}
	// The first test's suite must not take in tests that are left out, or that have settings of their own.
	if slices.ContainsFunc(suites, func(s suite) bool { return isWithin(s.Folder, first.Folder) && (s.From != "" || s.Skip != "") }) {
		first.Folder = path.Join(first.Folder, "samples")
	}
	suites = withoutNested(slices.Insert(suites, 0, first))
	for _, s := range suites {
		r.explainSuite(s, components)
	}
	return suites
}

// withoutNested leaves out the suites whose tests another suite runs already.
func withoutNested(suites []suite) []suite {
	var kept []suite
	for i, inner := range suites {
		isCovered := false
		for j, outer := range suites {
			isLater := outer.Folder == inner.Folder && j >= i
			if outer.Skip == "" && isWithin(inner.Folder, outer.Folder) && !isLater {
				isCovered = true
			}
		}
		if !isCovered {
			kept = append(kept, inner)
		}
	}
	return kept
}

func whyToSkip(run recipe.ChainsawRun) string {
	names := run.Folder + " " + run.From
	switch {
	case openShiftWord.MatchString(names):
		return "it is for OpenShift"
	case cloudWord.MatchString(names):
		return "it is for a cloud"
	case run.Setup != "" && !run.IsMain:
		return "it needs " + run.Setup + " first"
	}
	return ""
}

func (r *repository) explainSuite(s suite, components []*component) {
	switch {
	case s.Skip != "":
		r.note("the suite %s is commented out, since %s", s.Folder, s.Skip)
		return
	case s.From != "":
		r.note("the suite %s is run, as in %s", s.Folder, s.From)
	case !isWithin(s.Folder, r.firstSuite()):
		r.note("the suite %s is run, since it holds Chainsaw tests", s.Folder)
	}
	if s.Setup != "" {
		r.warn(input.Position{}, "%s comes before the suite %s, and is not carried over; tests that need more than the operator will fail",
			s.Setup, s.Folder)
	}
	if len(s.Flags) > 0 {
		r.warn(input.Position{}, "not carried over to the suite %s: %s; `seatrial test` takes the same flags",
			s.Folder, strings.Join(s.Flags, " "))
	}
	for _, source := range s.Installs {
		isInstalled := slices.ContainsFunc(components, func(c *component) bool { return c.source() == source.Path() })
		if !isInstalled && !strings.Contains(source.Path(), "crd") && !isCertManager(source) {
			r.warn(input.Position{}, "%s first installs %s, which is not carried over; "+
				"if the tests need it, add it or choose it with --from",
				s.From, source.Path())
		}
	}
}

// chainsawFolders returns the folders of the Chainsaw tests that none of the runs covers.
func (r *repository) chainsawFolders(runs []recipe.ChainsawRun) []string {
	const maxDepth = 8
	var folders []string
	taken := r.kuttlTests()
	for _, run := range runs {
		taken = append(taken, run.Folder)
	}
	r.walk(".", maxDepth, func(dir string) bool {
		if slices.ContainsFunc(runs, func(run recipe.ChainsawRun) bool { return isWithin(dir, run.Folder) }) {
			return false
		}
		for _, name := range spec.Defaults().TestFiles() {
			if file := path.Join(dir, name); r.has(file) && !slices.Contains(folders, suiteOf(file, taken)) {
				folders = append(folders, suiteOf(file, taken))
			}
		}
		return true
	})
	return folders
}

// suiteOf returns the folder above a test's own, to a depth of two, but never the whole repository.
// It goes deeper to keep clear of the folders that are taken, by a recipe or by KUTTL.
func suiteOf(file string, taken []string) string {
	parts := strings.Split(file, "/")
	folder := ""
	for depth := min(max(len(parts)-2, 1), 2); depth <= max(len(parts)-1, 1); depth++ {
		folder = path.Join(parts[:depth]...)
		if !slices.ContainsFunc(taken, func(other string) bool { return isWithin(other, folder) }) {
			break
		}
	}
	return folder
}
