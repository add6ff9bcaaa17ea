package scaffold

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

var (
	endToEndFolder = regexp.MustCompile(`(?i)(^|[/_-])e2e|(^|/)integration($|/)|tests?/(system|ginkgo)($|/)|system[_-]?tests?$`)
	helperFolder   = regexp.MustCompile(`(?i)(^|/)(tests?|e2e\w*|test\w*utils?)($|/)`)
	clusterClient  = regexp.MustCompile(`^(k8s\.io/client-go/|sigs\.k8s\.io/(controller-runtime|e2e-framework)|os/exec$|net/http$)`)

	// These are looked for in a suite's code.
	callsKind      = regexp.MustCompile(`(?i)Command(Context)?\(([\w.()]+, )?("kind"|\w*kind\w*)[,)]|e2e-framework/\w+/kind"`)
	callsDocker    = regexp.MustCompile(`Command(Context)?\(([\w.()]+, )?("docker"|"make", "docker-)`)
	createsCluster = regexp.MustCompile(`"create",\s*"cluster"|e2e-framework/\w+/kind"`)
	deploysItself  = regexp.MustCompile(`"make", "(deploy|install)|Command(Context)?\(([\w.()]+, )?"(helm|kustomize)"`)
	runsContainers = regexp.MustCompile(`"docker", "(run|exec|cp|network|compose)"`)
	readsVariable  = regexp.MustCompile(`os\.(?:Getenv|LookupEnv)\((?:"(\w+)")?`)
	definesFlag    = regexp.MustCompile(`flag\.(?:String|Bool|Int|Duration)(?:Var)?\(\s*(?:&[\w.]+,\s*)?"([\w-]+)"`)
	deployedImage  = regexp.MustCompile(`"IMG=(?:%s",|" ?\+)\s*(\w+)`)
)

// endToEndRoot returns the highest folder that is called after such tests, or else the one below
// the folder for tests. It returns nothing for a package that holds no such tests.
func endToEndRoot(p *goPackage) string {
	parts := strings.Split(p.dir, "/")
	for i := range parts {
		if folder := path.Join(parts[:i+1]...); endToEndFolder.MatchString(folder) && isWithin(folder, p.module) {
			return folder
		}
	}
	isInTests := parts[0] == "test" || parts[0] == "tests"
	if !isInTests && !slices.Contains(p.tags, "e2e") {
		return ""
	}
	if folder := path.Join(parts[:min(2, len(parts))]...); isWithin(folder, p.module) {
		return folder
	}
	return p.module
}

// endToEnd is what is known of a suite that needs a cluster.
type endToEnd struct {
	root string
	// code is that of its packages and their helpers, and imports are what that imports.
	code    string
	imports []string
	// target is the Makefile's that runs it. It is empty if there is none.
	target recipe.SuiteTarget
}

func (r *repository) readEndToEnd(ctx context.Context, packages goPackages, root string, members []*goPackage) endToEnd {
	e := endToEnd{root: root, target: r.recipe.SuiteTarget(ctx, root)}
	var code strings.Builder
	seen := map[*goPackage]bool{}
	for _, member := range members {
		e.imports = append(e.imports, member.testImports...)
		for _, p := range packages.testedWith(member) {
			if seen[p] || !isWithin(p.dir, root) && !helperFolder.MatchString(p.dir) {
				continue
			}
			seen[p] = true
			e.imports = append(e.imports, p.imports...)
			for _, file := range p.files {
				code.WriteString(commentLine.ReplaceAllString(r.text(file), ""))
			}
		}
	}
	e.code = code.String()
	return e
}

// endToEndSuite runs a suite that calls kind or docker under the shims, and another on the environment.
func (r *repository) endToEndSuite(ctx context.Context, packages goPackages, tests goTests, members []*goPackage) goSuite {
	e := r.readEndToEnd(ctx, packages, tests.root, members)
	s := goSuite{Name: label(path.Base(tests.root)), code: e.code, Skip: e.whyToSkip()}
	s.Run = goTestCommand(tests.module, []string{path.Join(tests.root, "...")}, tagsOf(members))
	s.Why = "These use the operator that is installed above."
	how := "against the operator that is installed"
	if e.usesShims() {
		s.Shims = true
		s.Why = "These build and deploy the operator themselves, on a cluster of their own. seatrial answers for kind and docker."
		if e.target.Run != "" {
			s.Run = e.target.Run
		}
		how = "by `" + s.Run + "`, with seatrial's kind and docker"
		if !e.createsCluster() {
			s.Run = "kind create cluster && " + s.Run
		}
	}
	if s.Skip != "" {
		r.note("the Go suite %s is commented out, since %s", tests.root, s.Skip)
	} else {
		r.note("the Go suite %s is run %s", tests.root, how)
	}
	return s
}

func (e endToEnd) usesShims() bool {
	return e.target.CallsKind || callsKind.MatchString(e.code) || callsDocker.MatchString(e.code)
}

func (e endToEnd) createsCluster() bool {
	return e.target.CreatesCluster || createsCluster.MatchString(e.code)
}

// whyToSkip looks for what the suite needs, beyond a cluster, that a first run would lack.
func (e endToEnd) whyToSkip() string {
	if why := whyToSkip(recipe.ChainsawRun{Folder: e.root}); why != "" {
		return why
	}
	switch {
	case slices.ContainsFunc(e.imports, cloudSDK.MatchString):
		return "it calls a cloud"
	case slices.ContainsFunc(e.imports, engineLibrary.MatchString):
		return whyNeedsEngine
	case runsContainers.MatchString(e.code):
		return "it runs containers with docker, which needs an engine"
	case !e.usesShims():
		return e.whyNotOnTheEnvironment()
	case e.target.Obstacle != "":
		return e.target.Obstacle
	case !e.createsCluster() && !e.target.Deploys && !deploysItself.MatchString(e.code):
		return "it expects a kind cluster that something else has set up"
	}
	return ""
}

func (e endToEnd) whyNotOnTheEnvironment() string {
	if deploysItself.MatchString(e.code) || e.target.Deploys {
		return "it installs things itself, which may clash with the components"
	}
	var settings []string
	for _, match := range readsVariable.FindAllStringSubmatch(e.code, -1) {
		// The name is empty if the code has it in a variable.
		if match[1] != "KUBECONFIG" && match[1] != "HOME" {
			settings = append(settings, match[1])
		}
	}
	for _, match := range definesFlag.FindAllStringSubmatch(e.code, -1) {
		settings = append(settings, "-"+match[1])
	}
	if len(settings) > 0 {
		return "it may need values for " + cmp.Or(someOf(distinct(settings...)), "the environment variables that it reads")
	}
	if !slices.ContainsFunc(e.imports, clusterClient.MatchString) {
		return "it does not seem to use a cluster"
	}
	return ""
}

// undoImageEdits keeps the operator's image replaceable after a suite has run `make deploy IMG=…`.
// That writes the suite's name for the image into the kustomization, where it stays.
func (r *repository) undoImageEdits(suites []goSuite, components []*component) {
	for _, s := range suites {
		edited := s.deployedImage()
		for _, c := range components {
			own := r.ownContainers(c.objects)
			if edited == "" || c.Kustomize == "" || len(own) == 0 || own[0].repository() == edited {
				continue
			}
			c.Restored = append(c.Restored, types.Image{Name: edited, NewName: own[0].repository()})
		}
	}
}

// deployedImage returns the name, without its tag, that the suite's code gives to make as IMG.
func (s goSuite) deployedImage() string {
	variable := deployedImage.FindStringSubmatch(s.code)
	if s.Skip != "" || variable == nil {
		return ""
	}
	value := regexp.MustCompile(`\b` + variable[1] + `\s*:?=\s*"([^"\s]+)"`).FindStringSubmatch(s.code)
	if value == nil {
		return ""
	}
	return container{Image: value[1]}.repository()
}
