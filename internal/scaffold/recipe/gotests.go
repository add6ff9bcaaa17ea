package recipe

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	aboutSuites = regexp.MustCompile(`(?i)e2e|integration|system.test|ginkgo`)
	// mayCreateCluster spares a dry run of each variant of a target.
	mayCreateCluster = regexp.MustCompile(`(?i)kind|cluster|setup|\.sh\b`)

	goTestFlagsWithValue = []string{"C", "tags", "timeout", "count", "run", "coverprofile", "coverpkg", "covermode", "p", "ldflags"}
	dockerVerbsOfEngine  = []string{"run", "exec", "cp", "push", "network", "compose", "start", "create"}
)

// GoTestSettings are those that `make test` gives to `go test`.
type GoTestSettings struct {
	Tags []string
	Env  map[string]string
}

// GoTestSettings returns those for the module in a folder.
func (r *Reader) GoTestSettings(ctx context.Context, module string) GoTestSettings {
	settings := GoTestSettings{Env: map[string]string{}}
	target := r.target(ctx, "test")
	if target == nil {
		return settings
	}
	for _, c := range r.ownCommandsOf(ctx, target) {
		if !isGoTest(c) || c.Dir != module {
			continue
		}
		if tags := parseArguments(c.Args, goTestFlagsWithValue...).last("tags"); isKnown(tags) {
			settings.Tags = strings.FieldsFunc(tags, func(r rune) bool { return r == ',' || r == ' ' })
		}
		for _, name := range c.Inline {
			// A path is that of this checkout, or of binaries that seatrial replaces.
			value := c.Env[name]
			if value != "" && isKnown(value) && !strings.Contains(value, r.root) && name != "KUBEBUILDER_ASSETS" && name != "KUBECONFIG" {
				settings.Env[name] = value
			}
		}
		break
	}
	return settings
}

func isGoTest(c Command) bool {
	return c.Program == "go" && len(c.Args) > 0 && c.Args[0] == "test" || c.Program == "ginkgo" || c.Program == "gotestsum"
}

// SuiteTarget is the target that runs a Go suite, and what else it does.
type SuiteTarget struct {
	// Run is the command line.
	Run                       string
	CallsKind, CreatesCluster bool
	// Deploys says that it installs something in the cluster.
	Deploys bool
	// Obstacle says why it would not work with seatrial's kind and docker, if it would not.
	Obstacle string
}

// SuiteTarget returns the target for the suite in a folder: the one with the shortest name,
// among those that create a kind cluster if there are any. It is empty if there is none.
func (r *Reader) SuiteTarget(ctx context.Context, folder string) SuiteTarget {
	targets := slices.DeleteFunc(slices.Clone(r.topMakefile(ctx).targets), func(target *Target) bool {
		return !aboutSuites.MatchString(target.Name) && !strings.Contains(target.recipe, folder)
	})
	slices.SortStableFunc(targets, func(a, b *Target) int { return len(a.Name) - len(b.Name) })
	var first SuiteTarget
	for _, target := range targets {
		if first.Run != "" && !mayCreateCluster.MatchString(target.Name+target.recipe+strings.Join(target.prerequisites, " ")) {
			continue
		}
		if !slices.ContainsFunc(r.commandsOf(ctx, target), func(c Command) bool { return r.testsFolder(c, folder) }) {
			continue
		}
		found := r.readSuiteTarget(ctx, target)
		if found.CreatesCluster {
			return found
		}
		if first.Run == "" {
			first = found
		}
	}
	return first
}

// testsFolder reports whether a command runs the tests in a folder by name, and not as part of all tests.
func (r *Reader) testsFolder(c Command, folder string) bool {
	return isGoTest(c) && slices.ContainsFunc(c.Args, func(word string) bool {
		named := r.resolve(c.Dir, strings.TrimSuffix(word, "..."))
		return strings.Contains(word, "/") && !strings.HasPrefix(word, "-") && (named == folder || strings.HasPrefix(named, folder+"/"))
	})
}

func (r *Reader) readSuiteTarget(ctx context.Context, target *Target) SuiteTarget {
	found := SuiteTarget{Run: "make " + target.Name}
	// The shims override this variable too.
	commands := r.dryRunMake(ctx, makeCall{dir: ".", file: r.makefileIn("."), args: []string{"--always-make", target.Name, "KIND=kind"}}, 0)
	for _, c := range commands {
		words := parseArguments(c.Args)
		found.CallsKind = found.CallsKind || c.Program == "kind"
		found.CreatesCluster = found.CreatesCluster || c.Program == "kind" && words.word(0) == "create"
		found.Deploys = found.Deploys || changesCluster(c)
		if obstacle := obstacleToShims(c); obstacle != "" && found.Obstacle == "" {
			found.Obstacle = target.String() + " " + obstacle
		}
	}
	for _, source := range r.deployment(commands).Sources {
		if source.Remote != "" && !strings.Contains(source.Remote, "cert-manager") && found.Obstacle == "" {
			found.Obstacle = target.String() + " first installs " + source.Remote
		}
	}
	return found
}

func obstacleToShims(c Command) string {
	verb := parseArguments(c.Args).word(0)
	switch {
	case c.Program == "kind" && c.Path != path.Base(c.Path):
		return "calls a kind of its own, and not the one on the PATH"
	case c.Program == "kind" && verb == "build", c.Program == "docker" && slices.Contains(dockerVerbsOfEngine, verb):
		return "calls `" + c.Program + " " + verb + "`, which needs Docker"
	}
	return ""
}
