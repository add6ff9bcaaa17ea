package recipe

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

var (
	aboutChainsaw      = regexp.MustCompile(`(?i)chainsaw|e2e`)
	workflowExpression = regexp.MustCompile(`\$\{\{.*?\}\}`)

	chainsawFlagsWithValue = []string{
		"test-dir", "config", "values", "set", "set-string", "selector", "parallel", "namespace", "test-file", "cluster", "repeat-count",
		"include-test-regex", "exclude-test-regex", "report-name", "report-format", "report-path", "kube-context", "cleanup-delay",
		"apply-timeout", "assert-timeout", "cleanup-timeout", "delete-timeout", "error-timeout", "exec-timeout",
		"force-termination-grace-period",
	}
	// outputFlags change nothing about a verdict.
	outputFlags = []string{"report-name", "report-format", "report-path", "no-color", "quiet", "kube-context", "fail-fast"}
)

// ChainsawRun is a call of `chainsaw test` on one folder.
type ChainsawRun struct {
	// From is the target or workflow that makes the call.
	From     string
	Folder   string
	Config   string
	Selector string
	Values   []string
	Env      map[string]string
	// Flags are the others that change how its tests run.
	Flags []string
	// Setup is a step of its own that comes before it and changes the cluster, if there is one.
	Setup string
	// IsMain marks the suite of the target with the shortest name, such as e2e.
	IsMain bool
	// Installs are the sources that its target's prerequisites install.
	Installs []Source
}

// ChainsawRuns returns the Makefile's calls or, if it has none, those of the GitHub workflows.
func (r *Reader) ChainsawRuns(ctx context.Context) []ChainsawRun {
	var runs []ChainsawRun
	var targets []*Target
	for _, target := range r.targetsAbout(ctx, aboutChainsaw) {
		if slices.ContainsFunc(r.commandsOf(ctx, target), isChainsawTest) {
			targets = append(targets, target)
		}
	}
	// Of several targets for one folder, the one that does least besides is kept.
	slices.SortStableFunc(targets, func(a, b *Target) int { return len(a.Name) - len(b.Name) })
	for i, target := range targets {
		found := r.chainsawRuns(r.ownCommandsOf(ctx, target), target.String())
		for j := range found {
			found[j].Installs = r.deployment(r.commandsOf(ctx, target)).Sources
			if prepare := r.target(ctx, "prepare-"+target.Name); prepare != nil {
				found[j].Setup = prepare.String()
			}
			// The main suite's setup is mostly the usual installation, while that of another suite is specific to it.
			found[j].IsMain = i == 0
		}
		runs = appendNewFolders(runs, found)
	}
	if len(runs) == 0 {
		runs = r.workflowRuns(ctx)
	}
	slices.SortStableFunc(runs, func(a, b ChainsawRun) int { return strings.Compare(a.Folder, b.Folder) })
	return runs
}

func appendNewFolders(runs, found []ChainsawRun) []ChainsawRun {
	for _, run := range found {
		if !slices.ContainsFunc(runs, func(other ChainsawRun) bool { return other.Folder == run.Folder }) {
			runs = append(runs, run)
		}
	}
	return runs
}

func isChainsawTest(c Command) bool {
	return c.Program == "chainsaw" && len(c.Args) > 0 && c.Args[0] == "test"
}

func changesCluster(c Command) bool {
	verb := parseArguments(c.Args, kubectlFlagsWithValue...).word(0)
	verbs := []string{"apply", "create", "delete", "label", "patch", "replace", "set", "install", "upgrade", "uninstall"}
	return slices.Contains([]string{"kubectl", "oc", "helm"}, c.Program) && slices.Contains(verbs, verb)
}

func (r *Reader) chainsawRuns(commands []Command, from string) []ChainsawRun {
	var runs []ChainsawRun
	setup := ""
	for _, c := range commands {
		if changesCluster(c) && setup == "" {
			setup = "`" + c.String() + "`"
		}
		if !isChainsawTest(c) {
			continue
		}
		parsed := parseArguments(c.Args, chainsawFlagsWithValue...)
		run := r.chainsawSettings(c, parsed)
		run.From, run.Setup = from, setup
		folders := slices.Concat(parsed.words[1:], parsed.values("test-dir"))
		if len(folders) == 0 {
			folders = []string{"."}
		}
		for folder := range strings.SplitSeq(strings.Join(folders, ","), ",") {
			// What follows a variable that has no value here, such as a matrix's, chooses among the folder's tests.
			known, _, _ := strings.Cut(folder, "/"+unknown)
			run.Folder = r.resolve(c.Dir, known)
			if r.has(run.Folder) {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

func (r *Reader) chainsawSettings(c Command, parsed arguments) ChainsawRun {
	run := ChainsawRun{Env: map[string]string{}}
	for _, name := range c.Inline {
		if value := c.Env[name]; value != "" && isKnown(value) && name != "KUBECONFIG" {
			run.Env[name] = value
		}
	}
	for _, f := range parsed.flags {
		file := r.resolve(c.Dir, f.value)
		switch {
		case f.name == "test-dir", slices.Contains(outputFlags, f.name):
		case f.name == "config" && r.has(file):
			run.Config = file
		case f.name == "selector" && isKnown(f.value):
			run.Selector = strings.TrimPrefix(run.Selector+","+f.value, ",")
		case f.name == "values" && r.has(file):
			run.Values = append(run.Values, file)
		default:
			run.Flags = append(run.Flags, shown(strings.TrimSpace("--"+f.name+" "+f.value)))
		}
	}
	return run
}

type workflow struct {
	Jobs map[string]struct {
		Steps []struct {
			Run              string `json:"run"`
			WorkingDirectory string `json:"working-directory"`
		} `json:"steps"`
	} `json:"jobs"`
}

func (r *Reader) workflowRuns(ctx context.Context) []ChainsawRun {
	var runs []ChainsawRun
	files, _ := fs.Glob(os.DirFS(r.root), ".github/workflows/*.y*ml")
	for _, file := range files {
		var read workflow
		if yaml.Unmarshal([]byte(r.Text(file)), &read) != nil {
			continue
		}
		for _, job := range slices.Sorted(maps.Keys(read.Jobs)) {
			for _, step := range read.Jobs[job].Steps {
				if !strings.Contains(step.Run, "chainsaw") {
					continue
				}
				run := script{text: workflowExpression.ReplaceAllString(step.Run, unknown), dir: r.resolve(".", step.WorkingDirectory)}
				commands := slices.DeleteFunc(r.dryRunScript(ctx, run, io.Discard), changesCluster)
				runs = appendNewFolders(runs, r.chainsawRuns(commands, file))
			}
		}
	}
	return runs
}
