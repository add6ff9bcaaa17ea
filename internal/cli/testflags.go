package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
	"github.com/seatrial/seatrial/internal/testrun"
)

// testFlags are those of `seatrial test`. Where Chainsaw has the same, they keep its name.
type testFlags struct {
	testrun.TestOptions
	artifacts, shardTimes        string
	list, pause, quiet, noColour bool
	valueFiles, selectors        []string
	watch                        bool
	watchIgnore                  []string
	// warnings are those of complete.
	warnings []event.Warning
}

// register adds the flags. Each also needs a place in TestFlagGroups.
func (f *testFlags) register(flags *pflag.FlagSet) {
	f.registerSelection(flags)
	f.registerRunning(flags)
	f.registerChecks(flags)
	f.registerOutput(flags)
	f.registerChainsaw(flags)
	registerCleanUp(flags, &f.Chainsaw.Overrides)
	registerTimeouts(flags, &f.Chainsaw.Overrides)
}

func (f *testFlags) registerSelection(flags *pflag.FlagSet) {
	overrides := &f.Chainsaw.Overrides
	flags.Func("run", "run only the tests whose names, as --list shows them, match `REGEX` anywhere; may be repeated",
		addRegexp(&f.Pick.Names))
	flags.StringArrayVar(&f.Suites, "suite", nil, "run only the suite of this `NAME`; may be repeated")
	flags.StringSliceVar(&f.selectors, "selector", nil, "run only the tests whose labels match `SELECTOR`")
	flags.Func("include-test-regex", "run only the tests whose names match `REGEX`, as in Chainsaw", setPattern(&overrides.Include))
	flags.Func("exclude-test-regex", "leave out the tests whose names match `REGEX`", setPattern(&overrides.Exclude))
	flags.StringSliceVar(&f.TestDirs, "test-dir", nil, "run the Chainsaw tests in `FOLDER` in place of the project's suites")
	flags.Func("shard-count", "split the tests into `N` shards", setCount(&f.Shard.Count, 0))
	flags.Func("shard-index", "run shard `N`, counting from 0", setCount(&f.Shard.Index, 0))
	flags.StringVar(&f.shardTimes, "shard-times", "", "balance the shards by the times in an earlier run's report.json, or its `FOLDER`")
	flags.BoolVar(&f.RerunFailed, "rerun-failed", false, "run only the tests that failed when they last ran on this machine")
	flags.BoolVar(&f.list, "list", false, "validate and list the tests, with no cluster")
}

func (f *testFlags) registerRunning(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.watch, "watch", "w", false, "rebuild, roll and run the tests again on each save, until Ctrl-C")
	flags.StringArrayVar(&f.watchIgnore, "watch-ignore", nil,
		"do not watch the files and folders that match `PATTERN`, such as docs or '*.md'; may be repeated")
	flags.Func("parallel", "run up to `N` tests at once (default 8, or the number of cores if more)", setCount(&f.Parallel, 0))
	flags.Func("clusters", "spread the tests over `N` throwaway clusters (default: by cores and memory, where that is safe)",
		setCount(&f.Clusters, 1))
	flags.Func("repeat-count", "run each suite `N` times", setCount(&f.RepeatCount, 1))
	flags.BoolFunc("fail-fast", "skip the tests that have not started when one fails", setBool(&f.FailFast))
	flags.BoolVar(&f.pause, "pause-on-failure", false, "wait for Enter before cleaning up after a failure; runs one test at a time")
}

func (f *testFlags) registerChecks(flags *pflag.FlagSet) {
	cover := &f.Checks.Cover
	flags.BoolVar(&cover.Enabled, "cover", false, "measure the coverage of the Go images, and write cover.out")
	flags.StringArrayVar(&cover.Merge, "cover-merge", nil, "add the coverage profile `FILE`, as from unit tests; may be repeated")
	flags.StringVar(&cover.Diff, "cover-diff", "", "also give the coverage of what has changed since the git revision `REF`")
	flags.Func("cover-min", "fail if coverage, or with --cover-diff that of the changes, is below `PERCENT`", func(text string) error {
		cover.Enabled = true
		return setPercent(&cover.Min)(text)
	})
	flags.BoolVar(&f.Checks.RBAC, "check-rbac", false, "report denied and unused permissions, and write minimal-roles.yaml")
	flags.BoolVar(&f.Checks.Resync, "check-resync", false, "restart the operator after each step, to find events that it missed")
	flags.BoolVar(&f.Checks.FailOnRestart, "fail-on-restart", false, "fail if a component's container restarts or panics during the run")
	flags.BoolVar(&f.Checks.NoRecord, "no-record", false, "record no writes, events or logs for the report, and look for no hot loop")
}

func (f *testFlags) registerOutput(flags *pflag.FlagSet) {
	own := &f.Chainsaw.Overrides.Report
	flags.StringVar(&f.artifacts, "artifacts", "", "write report.html, junit.xml, report.json and the state of failed tests into `FOLDER`")
	flags.BoolVarP(&f.Verbose, "verbose", "v", false,
		"also show unchanged images and components, what the scripts of passing tests write, and every warning about test files")
	flags.BoolVar(&f.quiet, "quiet", false, "leave out the steps and tests that did not fail")
	flags.BoolVar(&f.noColour, "no-color", false, "print no colours")
	flags.Func("report-format", "also write a report as `FORMAT`: JSON, or XML for JUnit", setChoice(&own.Format, spec.ReportFormats))
	flags.StringVar(&own.Dir, "report-path", "", "put that report in `FOLDER`")
	flags.StringVar(&own.Name, "report-name", "", "give that report this `NAME` (default chainsaw-report)")
}

func (f *testFlags) registerChainsaw(flags *pflag.FlagSet) {
	overrides := &f.Chainsaw.Overrides
	flags.StringVar(&f.Chainsaw.Config, "config", "", "read Chainsaw's configuration from `FILE`")
	flags.StringSliceVar(&f.valueFiles, "values", nil, "read $values from `FILE`, or from standard input for -; later files win")
	flags.StringArrayVar(&f.Chainsaw.Values.Set, "set", nil, "set `KEY=VALUE` in $values")
	flags.StringArrayVar(&f.Chainsaw.Values.SetString, "set-string", nil, "set `KEY=VALUE` in $values, as text")
	flags.Func("namespace", "run all tests in the namespace `NAME`", setNamespace(&overrides.Namespace.Name))
	flags.Func("cluster", "add a cluster that tests may name, as `NAME=KUBECONFIG[:CONTEXT]`", addClusters(&overrides.Clusters))
	flags.StringVar(&overrides.TestFile, "test-file", "", "look for tests in files of this `NAME` (default chainsaw-test)")
	flags.BoolFunc("full-name", "match --include-test-regex and --exclude-test-regex against FOLDER[NAME]", setBool(&overrides.FullName))
	flags.BoolFunc("template", "fill in the expressions in resources (default true)", setBool(&overrides.Template))
	flags.Func("default-compiler", "read expressions as `LANGUAGE`: jp or cel", setChoice(&overrides.Compiler, spec.Compilers))
	// Chainsaw needs this flag for YAML anchors. They always work here, so it is accepted and ignored.
	flags.Bool("remarshal", false, "")
	flags.Lookup("remarshal").Hidden = true
}

func registerCleanUp(flags *pflag.FlagSet, overrides *spec.Configuration) {
	flags.BoolFunc("skip-delete", "leave what tests create, and their namespaces", setBool(&overrides.SkipDelete))
	flags.Func("cleanup-delay", "wait for `TIME` before a test's clean-up", setDuration(&overrides.DelayBeforeCleanup, 0))
	flags.Func("deletion-propagation-policy", "delete with `POLICY`: Background, Foreground or Orphan",
		setChoice(&overrides.Propagation, spec.Propagations))
	flags.Func("force-termination-grace-period", "give the pods that tests create `TIME` to stop",
		setDuration(&overrides.TerminationGrace, 0))
	flags.BoolFunc("fast-namespace-deletion", "do not check that a test's namespace goes", setBool(&overrides.Namespace.FastDelete))
}

func registerTimeouts(flags *pflag.FlagSet, overrides *spec.Configuration) {
	timeouts, defaults := &overrides.Timeouts, spec.Defaults().Timeouts
	timeout := func(name, what string, into **metav1.Duration, standard *metav1.Duration) {
		usage := fmt.Sprintf("allow `TIME` for %s (default %s)", what, standard.Duration)
		flags.Func(name+"-timeout", usage, setDuration(into, time.Nanosecond))
	}
	timeout("apply", "an apply, create, patch or update", &timeouts.Apply, defaults.Apply)
	timeout("assert", "an assert", &timeouts.Assert, defaults.Assert)
	timeout("error", "an error", &timeouts.Error, defaults.Error)
	timeout("delete", "a delete", &timeouts.Delete, defaults.Delete)
	timeout("exec", "a script, command or wait", &timeouts.Exec, defaults.Exec)
	timeout("cleanup", "each deletion of the clean-up", &timeouts.Cleanup, defaults.Cleanup)
}

// complete checks the flags against each other, and reads what they name.
func (f *testFlags) complete() error {
	cover := &f.Checks.Cover
	cover.Enabled = cover.Enabled || cover.Diff != "" || len(cover.Merge) > 0
	if err := checkShard(f.Shard); err != nil {
		return err
	}
	if err := f.readShardTimes(); err != nil {
		return err
	}
	selector, err := labels.Parse(strings.Join(f.selectors, ","))
	if err != nil {
		return input.Errorf(input.Position{}, "--selector: %v; write it as for kubectl, such as tier=fast", err)
	}
	f.Chainsaw.Labels = selector
	f.Chainsaw.AllWarnings = f.Verbose
	reader := input.Reader{Warn: func(err error) { f.Chainsaw.Values.Warnings = append(f.Chainsaw.Values.Warnings, err) }}
	for _, file := range f.valueFiles {
		documents, err := readValues(reader, file)
		if err != nil {
			return err
		}
		f.Chainsaw.Values.Documents = append(f.Chainsaw.Values.Documents, documents...)
	}
	return nil
}

// readShardTimes does without a file that is not there, as on a pipeline's first run.
func (f *testFlags) readShardTimes() error {
	file := f.shardTimes
	if file == "" {
		return nil
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, jsonFile)
	}
	if !state.Exists(file) {
		const text = "--shard-times finds no report here, so the shards are not balanced by time"
		f.warnings = append(f.warnings, event.Warning{Text: text, File: file})
		return nil
	}
	earlier, err := report.ReadJSON(file)
	f.ShardTimes = testrun.HistoryOf(earlier.Results)
	return err
}

// readValues takes pipes too, as in --values <(generate).
func readValues(reader input.Reader, name string) ([]input.Node, error) {
	if name == "-" {
		return reader.ReadStream("standard input", os.Stdin)
	}
	if isPipe(name) {
		if pipe, err := os.Open(name); err == nil {
			defer func() { _ = pipe.Close() }()
			return reader.ReadStream(name, pipe)
		}
	}
	return reader.ReadYAML(name)
}

func isPipe(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

func checkShard(shard suite.Shard) error {
	if index := shard.Index; index >= max(shard.Count, 1) {
		return input.Errorf(input.Position{}, "--shard-index counts from 0, so %d needs a --shard-count of at least %d", index, index+1)
	}
	return nil
}
