package testrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/suite"
)

var everyCall = []string{""}

func wantResults(t *testing.T, results []event.Result, want ...string) {
	t.Helper()
	words := map[event.Verdict]string{event.Passed: "passed", event.Failed: "failed", event.Skipped: "skipped"}
	var got []string
	for _, result := range results {
		got = append(got, fmt.Sprint(result.Name, " ", words[result.Verdict]))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the results %q, want %q", got, want)
	}
}

func TestARegisteredCheckAndFormatAreCalledInOrder(t *testing.T) {
	f := newFixture(t)
	f.options.Parallel = 4
	f.check.failure = []string{"it saw hunter22"}
	outcome, err := f.run("fake", `{name: a, run: fake pass}, {name: b, run: "true"}, {name: c, run: fake pass, profile: other}`)
	if err != nil {
		t.Fatal(err)
	}
	f.wantCalls(everyCall,
		"check: validate", "review 3 suites", "check: before build", "check: before build",
		"converge", "check: images loaded", "check: start",
		"check: before suite", "run a, 4 at once", "check: after step",
		"check: before suite", "check: after test, verify true", "finished b",
		"converge", "check: images loaded", "check: before suite", "run c, 4 at once", "check: after step",
		"check: finish", "finished fake check", "close")
	wantResults(t, outcome.Results, "a passed", "b passed", "c passed", "fake check failed")
	wantResults(t, outcome.Reports[suite.ReportFile{Format: "JSON", Name: "fake"}], "a passed", "c passed")
	if all := fmt.Sprint(outcome.Results, outcome.Reports); strings.Contains(all, "hunter22") || len(outcome.Reports) != 1 {
		t.Errorf("a secret shows, or there is another report: %s", all)
	}
	if !slices.Equal(outcome.Stubs, []string{"known", "used"}) {
		t.Errorf("got the stubs %q", outcome.Stubs)
	}
}

func TestAStepHookFailsACommand(t *testing.T) {
	f := newFixture(t)
	f.check.stepErr = errors.New("something odd")
	outcome, err := f.run("fake", `{name: a, run: "true"}`)
	if err != nil {
		t.Fatal(err)
	}
	wantResults(t, outcome.Results, "a passed", "nothing odd in a failed")
	if last := outcome.Results[len(outcome.Results)-1]; !strings.HasPrefix(last.Evidence, f.options.Checks.EvidenceDir) {
		t.Errorf("the evidence is in %q", last.Evidence)
	}
}

func TestComponentsAreConvergedOnlyWhenTheProfileChanges(t *testing.T) {
	f := newFixture(t)
	const tests = `{name: a, run: fake pass, profile: other}, {name: b, run: fake pass, profile: other}, {name: c, run: fake pass}`
	if _, err := f.run("fake", tests); err != nil {
		t.Fatal(err)
	}
	f.wantCalls([]string{"converge", "run"}, "converge", "run a, 0 at once", "run b, 0 at once", "converge", "run c, 0 at once")
}

func TestFailFastSkipsTheProfileAndSetupOfLaterSuites(t *testing.T) {
	f := newFixture(t)
	f.options.FailFast = new(true)
	outcome, err := f.run("fake", `{name: a, run: fake fail}, {name: b, run: fake pass, profile: other, setup: ["false"]}`)
	if err != nil {
		t.Fatal(err)
	}
	f.wantCalls([]string{"converge", "skip", "check: incomplete"}, "converge", "skip b", "check: incomplete")
	wantResults(t, outcome.Results, "a failed", "b skipped")
}

func TestAFailedSetupEndsTheRun(t *testing.T) {
	f := newFixture(t)
	outcome, err := f.run("fake", `{name: a, run: fake pass}, {name: b, run: fake pass, setup: ["false"]}, {name: c, run: fake pass}`)
	setUp, isSetUp := errors.AsType[*event.SetUpError](err)
	if !isSetUp || setUp.Suite != "b" || !strings.Contains(err.Error(), "the setup command failed") {
		t.Errorf("got %v", err)
	}
	f.wantCalls([]string{"check: finish", "check: incomplete", "close"}, "check: finish", "check: incomplete", "close")
	wantResults(t, outcome.Results, "a passed", "b skipped", "c skipped")
}

func TestASuiteKeepsItsSettingsBesideATestDir(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	const skipped = "{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Test, metadata: {name: t}, spec: {skip: true, steps: []}}"
	if err := os.WriteFile(filepath.Join(dir, "chainsaw-test.yaml"), []byte(skipped), 0o600); err != nil {
		t.Fatal(err)
	}
	f.options.TestDirs, f.options.Suites = []string{dir}, []string{"a"}
	outcome, err := f.run("fake", `{name: a, run: fake pass, setup: ["false"]}`)
	if !strings.Contains(fmt.Sprint(err), "the setup command failed") {
		t.Errorf("got %v", err)
	}
	wantResults(t, outcome.Results, "t skipped", "a skipped")
}

func TestAnInterruptKeepsTheResultsSoFar(t *testing.T) {
	f := newFixture(t)
	outcome, err := f.run("fake", `{name: a, run: fake interrupt}, {name: b, run: fake pass}`)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.wantCalls([]string{"check: finish", "check: incomplete", "close"}, "check: finish", "check: incomplete", "close")
	wantResults(t, outcome.Results, "a passed", "b skipped")
}

func TestARunThatJudgesNothingWarns(t *testing.T) {
	f := newFixture(t)
	f.check.idle = "there is nobody"
	if _, err := f.run("fake", `{name: a, run: fake skip}, {name: b, run: fake skip}`); err != nil {
		t.Fatal(err)
	}
	f.wantCalls([]string{"warning: every", "warning: --"},
		"warning: every test was skipped, so this run tested nothing", "warning: --fake judged nothing: there is nobody")

	f = newFixture(t)
	if _, err := f.run("fake", `{name: a, run: fake skip}, {name: b, run: fake pass}`); err != nil {
		t.Fatal(err)
	}
	f.wantCalls([]string{"warning: every", "warning: --"})
}

func TestARunThatPausesRunsOneTestAtATime(t *testing.T) {
	f := newFixture(t)
	f.options.Resume = func(context.Context) { f.called("resumed") }
	f.options.Parallel = 4
	if _, err := f.run("fake", `{name: a, run: fake fail}`); err != nil {
		t.Fatal(err)
	}
	f.wantCalls([]string{"run", "paused", "resumed"}, "run a, 1 at once", "paused at a", "resumed")
}

func TestChecksThatNeedTheJournal(t *testing.T) {
	const lacking = " needs the embedded API server's journal, which the provider fake does not have; use --provider embedded"
	for _, c := range []struct {
		provider string
		options  check.Options
		want     string
	}{
		{"fake", check.Options{RBAC: true}, "--check-rbac" + lacking},
		{"fake", check.Options{Resync: true}, "--check-resync" + lacking},
		{"fake-journal", check.Options{RBAC: true, NoRecord: true}, "this cluster keeps no journal"},
		{"fake-journal", check.Options{}, "<nil>"},
	} {
		f := newFixture(t)
		f.options.Checks = c.options
		if _, err := f.run(c.provider, `{name: a, run: fake pass}`); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %+v: got %v, want %q", c.provider, c.options, err, c.want)
		}
	}
}

func TestSelection(t *testing.T) {
	const two = `{name: first, run: fake pass}, {name: second, run: fake pass}`
	for name, c := range map[string]struct {
		selection Selection
		tests     string
		want      []string
		err       string
	}{
		"by name":    {selection: Selection{Suites: []string{"second"}}, tests: two, want: []string{"second passed"}},
		"by shard":   {selection: Selection{Shard: suite.Shard{Index: 0, Count: 2}}, tests: two, want: []string{"first passed"}},
		"a typo":     {selection: Selection{Suites: []string{"secnod"}}, tests: two, err: `no suite "secnod"; did you mean "second"?`},
		"idle shard": {selection: Selection{Shard: suite.Shard{Index: 0, Count: 3}}, tests: two, err: "more shards than tests"},
		"mistakes":   {tests: `{name: a, run: fake invalid}, {name: b, run: fake invalid}`, err: "a is invalid\nb is invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.options.Selection = c.selection
			outcome, err := f.run("fake", c.tests)
			wantResults(t, outcome.Results, c.want...)
			if (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
				t.Errorf("got %v, want %q", err, c.err)
			}
			if c.err != "" {
				f.wantCalls([]string{"converge"})
			}
		})
	}
}

func TestAWatchRunsWhatHasFailedFirst(t *testing.T) {
	const tests = `{name: a, run: fake pass}, {name: b, run: fake fail}, {name: c, run: fake pass}`
	f := newFixture(t)
	for _, changed := range [][]string{nil, {"/elsewhere/main.go"}, nil} {
		f.options.changed = changed
		if _, err := f.run("fake", tests); err != nil {
			t.Fatal(err)
		}
	}
	const a, b, c = "run a, 0 at once", "run b, 0 at once", "run c, 0 at once"
	f.wantCalls([]string{"run"}, a, b, c, b, a, c, a, b, c)
}

func TestListPaths(t *testing.T) {
	if got, want := listPaths(strings.Fields("a b c d e f g")), "a, b, c, d, e and 2 more"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
