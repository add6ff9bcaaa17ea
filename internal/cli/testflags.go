package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
	"github.com/seatrial/seatrial/internal/testrun"
)

// testFlags are those of `seatrial test`. Where Chainsaw has the same, they keep its name.
type testFlags struct {
	testrun.TestOptions
	artifacts                    string
	list, pause, quiet, noColour bool
	valueFiles, selectors        []string
	watch                        bool
	unwatched                    []string
}

func (f *testFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	file := &f.Chainsaw.Overrides

	flags.BoolVar(&f.list, "list", false, "validate and list the tests, with no cluster")
	flags.BoolVarP(&f.watch, "watch", "w", false, "rebuild, roll and run the tests again on each save, until Ctrl-C")
	flags.StringArrayVar(&f.unwatched, "watch-ignore", nil, "do not watch the files and folders that match `PATTERN`, such as docs or '*.md'; may be repeated")
	flags.StringVar(&f.artifacts, "artifacts", "", "write report.html, junit.xml, report.json and the state of failed tests into `FOLDER`")
	flags.BoolVarP(&f.Verbose, "verbose", "v", false, "show what scripts write, also in tests that pass, and every warning about test files")
	flags.BoolVar(&f.quiet, "quiet", false, "leave out the steps and tests that did not fail")
	flags.BoolVar(&f.noColour, "no-color", false, "print no colours")

	flags.StringArrayVar(&f.Suites, "suite", nil, "run only the suite of this `NAME`; may be repeated")
	flags.StringSliceVar(&f.TestDirs, "test-dir", nil, "run the Chainsaw tests in `FOLDER` in place of the project's suites")
	flags.StringSliceVar(&f.selectors, "selector", nil, "run only the tests whose labels match `SELECTOR`")
	flags.Func("include-test-regex", "run only the tests whose names match `REGEX`", setPattern(&file.Include))
	flags.Func("exclude-test-regex", "leave out the tests whose names match `REGEX`", setPattern(&file.Exclude))
	flags.Func("shard-count", "split the tests into `N` shards", setCount(&f.Shard.Count, 0))
	flags.Func("shard-index", "run shard `N`, counting from 0", setCount(&f.Shard.Index, 0))

	flags.Func("parallel", "run up to `N` tests at once (default 8, or the number of cores if more)", setCount(&f.Parallel, 0))
	flags.Func("repeat-count", "run each suite `N` times", setCount(&f.RepeatCount, 1))
	flags.BoolFunc("fail-fast", "skip the tests that have not started when one fails", setBool(&f.FailFast))
	flags.BoolVar(&f.pause, "pause-on-failure", false, "wait for Enter before cleaning up after a failure; runs one test at a time")
	flags.BoolVar(&f.Checks.FailOnRestart, "fail-on-restart", false, "fail if a component's container restarts during the run")

	cover := &f.Checks.Cover
	flags.BoolVar(&cover.Enabled, "cover", false, "measure the coverage of the Go images, and write cover.out")
	flags.StringArrayVar(&cover.Merge, "cover-merge", nil, "add the coverage profile `FILE`, as from unit tests; may be repeated")
	flags.StringVar(&cover.Diff, "cover-diff", "", "also give the coverage of what has changed since the git revision `REF`")
	flags.Func("cover-min", "fail if coverage, or with --cover-diff that of the changes, is below `PERCENT`", func(text string) (err error) {
		cover.Enabled = true
		if cover.Min, err = strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err != nil || !(cover.Min >= 0 && cover.Min <= 100) {
			return errors.New("want a number from 0 to 100")
		}
		return nil
	})
	flags.BoolVar(&f.Checks.NoRecord, "no-record", false, "record no writes, events or logs for the report, and look for no hot loop")
	flags.BoolVar(&f.Checks.RBAC, "check-rbac", false, "report denied and unused rights, and write minimal-roles.yaml")
	flags.BoolVar(&f.Checks.Resync, "check-resync", false, "restart the operator after each step, to find events that it missed")

	flags.StringVar(&f.Chainsaw.Config, "config", "", "read Chainsaw's configuration from `FILE`")
	flags.StringSliceVar(&f.valueFiles, "values", nil, "read $values from `FILE`, or from standard input for -; later files win")
	flags.StringArrayVar(&f.Chainsaw.Values.Set, "set", nil, "set `KEY=VALUE` in $values")
	flags.StringArrayVar(&f.Chainsaw.Values.SetString, "set-string", nil, "set `KEY=VALUE` in $values, as text")
	registerOverrides(flags, file)
}

// registerOverrides adds the flags that only stand for a key of Chainsaw's configuration.
func registerOverrides(flags *pflag.FlagSet, file *spec.Configuration) {
	own, defaults := &file.Timeouts, spec.Defaults().Timeouts
	timeout := func(name, what string, into **metav1.Duration, standard *metav1.Duration) {
		flags.Func(name+"-timeout", fmt.Sprintf("allow `TIME` for %s (default %s)", what, standard.Duration), setDuration(into, time.Nanosecond))
	}
	timeout("apply", "an apply, create, patch or update", &own.Apply, defaults.Apply)
	timeout("assert", "an assert", &own.Assert, defaults.Assert)
	timeout("error", "an error", &own.Error, defaults.Error)
	timeout("delete", "a delete", &own.Delete, defaults.Delete)
	timeout("exec", "a script, command or wait", &own.Exec, defaults.Exec)
	timeout("cleanup", "each deletion of the clean-up", &own.Cleanup, defaults.Cleanup)

	flags.BoolFunc("skip-delete", "leave what tests create, and their namespaces", setBool(&file.SkipDelete))
	flags.Func("cleanup-delay", "wait for `TIME` before a test's clean-up", setDuration(&file.DelayBeforeCleanup, 0))
	flags.Func("deletion-propagation-policy", "delete with `POLICY`: Background, Foreground or Orphan", setChoice(&file.Propagation, spec.Propagations))
	flags.Func("force-termination-grace-period", "give the pods that tests create `TIME` to stop", setDuration(&file.TerminationGrace, 0))
	flags.Func("namespace", "run all tests in the namespace `NAME`", setNamespace(&file.Namespace.Name))
	flags.BoolFunc("fast-namespace-deletion", "do not check that a test's namespace goes", setBool(&file.Namespace.FastDelete))
	flags.Func("cluster", "add a cluster that tests may name, as `NAME=KUBECONFIG[:CONTEXT]`", addClusters(&file.Clusters))
	flags.StringVar(&file.TestFile, "test-file", "", "look for tests in files of this `NAME` (default chainsaw-test)")
	flags.BoolFunc("full-name", "match the two regexes against FOLDER[NAME]", setBool(&file.FullName))
	flags.BoolFunc("template", "fill in the expressions in resources (default true)", setBool(&file.Template))
	flags.Func("default-compiler", "read expressions as `LANGUAGE`: jp or cel", setChoice(&file.Compiler, spec.Compilers))
	flags.Func("report-format", "also write a report as `FORMAT`: JSON, or XML for JUnit", setChoice(&file.Report.Format, spec.ReportFormats))
	flags.StringVar(&file.Report.Dir, "report-path", "", "put that report in `FOLDER`")
	flags.StringVar(&file.Report.Name, "report-name", "", "give that report this `NAME` (default chainsaw-report)")
	// Anchors always work, so this changes nothing.
	flags.Bool("remarshal", false, "")
	flags.Lookup("remarshal").Hidden = true
}

// complete checks the flags against each other, and reads what they name.
func (f *testFlags) complete() error {
	cover := &f.Checks.Cover
	cover.Enabled = cover.Enabled || cover.Diff != "" || len(cover.Merge) > 0
	if shard := f.Shard; shard.Index >= max(shard.Count, 1) {
		return input.Errorf(input.Position{}, "--shard-index counts from 0, so %d needs a --shard-count of at least %d", shard.Index, shard.Index+1)
	}
	var err error
	if f.Chainsaw.Labels, err = labels.Parse(strings.Join(f.selectors, ",")); err != nil {
		return input.Errorf(input.Position{}, "--selector: %v; write it as for kubectl, such as tier=fast", err)
	}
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

// readValues takes pipes too, as in --values <(generate).
func readValues(reader input.Reader, name string) ([]input.Node, error) {
	if name == "-" {
		return reader.ReadStream("standard input", os.Stdin)
	}
	if info, err := os.Stat(name); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		if pipe, err := os.Open(name); err == nil {
			defer func() { _ = pipe.Close() }()
			return reader.ReadStream(name, pipe)
		}
	}
	return reader.ReadYAML(name)
}
