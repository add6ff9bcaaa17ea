package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

func run(t *testing.T, dir, command string, options suite.Options) []event.Result {
	t.Helper()
	target := suite.Target{Env: []string{"PATH=" + os.Getenv("PATH")}, Scratch: t.TempDir()}
	return New(config.Suite{Name: "s", Run: command}, dir).Run(t.Context(), target, options, event.Discard)
}

// fakeStepHook fails every test that it is asked to verify.
type fakeStepHook struct{}

func (fakeStepHook) Name() string                    { return "resync" }
func (fakeStepHook) Expectation() string             { return "no missed event" }
func (fakeStepHook) AfterStep(context.Context) error { return nil }

func (fakeStepHook) AfterTest(_ context.Context, verify bool) error {
	if verify {
		return errors.New("missed")
	}
	return nil
}

func TestRunOptions(t *testing.T) {
	const failed = "s failed: the command failed: exit status 1"
	hooks := suite.Hooks{Step: []suite.StepHook{fakeStepHook{}}}
	for _, c := range []struct {
		command string
		options suite.Options
		want    string
	}{
		{"true", suite.Options{RepeatCount: 2}, "s passed; s (run 2) passed"},
		{"false", suite.Options{RepeatCount: 2, FailFast: new(true)}, failed + "; s (run 2) skipped"},
		{"true", suite.Options{SkipRemaining: true}, "s skipped"},
		{"true", suite.Options{Hooks: hooks}, "s passed; no missed event in s failed: missed"},
		{"false", suite.Options{Hooks: hooks}, failed},
	} {
		if got := describe(run(t, t.TempDir(), c.command, c.options)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

// fakeFailureHook gives the text that it was shown as the cause.
type fakeFailureHook struct{}

func (fakeFailureHook) Explain(text string) []string                  { return []string{"explained " + text} }
func (fakeFailureHook) AfterFailedTest(context.Context, event.Result) {}

func (fakeFailureHook) Investigate(_ context.Context, _ event.Result, failure suite.FailureContext) suite.Diagnosis {
	return suite.Diagnosis{Causes: []string{"investigated " + failure.Message}}
}

func TestOnlyTheFirstFailureIsInvestigated(t *testing.T) {
	const command = `echo '<testsuite><testcase name="a"><failure>one</failure></testcase>
<testcase name="b"><error>two</error></testcase></testsuite>' >"$SEATRIAL_JUNIT"`
	var causes []string
	hooks := suite.Hooks{Failure: []suite.FailureHook{fakeFailureHook{}}}
	for _, result := range run(t, t.TempDir(), command, suite.Options{Hooks: hooks}) {
		causes = append(causes, result.Failures[0].Causes...)
	}
	if want := []string{"investigated one\n", "explained two"}; !slices.Equal(causes, want) {
		t.Errorf("got %q, want %q", causes, want)
	}
}

func TestEachRunOfPytestIsReported(t *testing.T) {
	const command = `eval "set -- $PYTEST_ADDOPTS"
for name in a b; do echo "<testsuites><testsuite><testcase name='$name'/></testsuite></testsuites>" >"${1#--junitxml=}"; done`
	if got := describe(run(t, t.TempDir(), command, suite.Options{})); got != "a passed; b passed" {
		t.Errorf("got %s", got)
	}
}

func TestAFailurePointsAtItsFile(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a_test.go", "test_a.py"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for wantFile, command := range map[string]string{
		"a_test.go": `printf '{"Package":"example.com/m","Test":"T",%s}\n' '"Action":"run"' \
			'"Action":"output","Output":"    a_test.go:7: wrong"' '"Action":"fail"'`,
		"test_a.py": `echo '<testsuite><testcase name="a"><failure>test_a.py:7: wrong</failure></testcase></testsuite>' >"$SEATRIAL_JUNIT"`,
	} {
		failures := run(t, dir, command, suite.Options{})[0].Failures
		if len(failures) != 1 || filepath.Base(failures[0].File) != wantFile || failures[0].Line != 7 {
			t.Errorf("got %+v, want %s:7", failures, wantFile)
		}
	}
}

func TestASuitesOwnShell(t *testing.T) {
	spec := config.Suite{Name: "s", Run: "false | true", Shell: []string{"bash", "-eo", "pipefail", "-c"}}
	target := suite.Target{Env: os.Environ(), Scratch: t.TempDir()}
	got := describe(New(spec, t.TempDir()).Run(t.Context(), target, suite.Options{}, event.Discard))
	if got != "s failed: the command failed: exit status 1" {
		t.Errorf("got %s", got)
	}
	for program, found := range map[string]bool{"sh": true, "/bin/sh": true, "no-such-shell": false, "./sh": false} {
		spec.Shell = []string{program, "-c"}
		if _, err := (Format{}).Load(&config.Config{Dir: t.TempDir()}, spec); (err == nil) != found {
			t.Errorf("%s gives %v", program, err)
		}
	}
}

func TestTheTimeoutStandsStillWhileACheckHoldsTheCommand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limit timeout
		began := time.Now()
		ctx, cancel := limit.start(t.Context(), time.Minute)
		defer cancel()
		<-time.After(time.Second)
		resume := limit.pause()
		<-time.After(time.Hour)
		resume()
		<-ctx.Done()
		if took := time.Since(began); took != time.Hour+time.Minute || !errors.Is(context.Cause(ctx), errTimedOut) {
			t.Errorf("got %v after %s", context.Cause(ctx), took)
		}
	})
}
