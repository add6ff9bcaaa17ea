//go:build !quick

package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

// realRun is a command that runs a real test tool in a copy of a folder of testdata.
type realRun struct {
	run string
	// want has a pattern for each result and warning, in any order.
	want []string
	// notes, if set, are what the tests and a notingHook write, in order.
	notes string
}

// notingHook stands in for --check-resync. It writes "|" where it verifies and "/" where it
// resets, into the file that the tests write to. It finds each "bug" since its last call.
type notingHook struct {
	fakeStepHook
	path string
}

func (h notingHook) AfterTest(_ context.Context, verify bool) error {
	notes, err := os.ReadFile(h.path)
	if err != nil {
		return err
	}
	mark := "/ "
	if verify {
		mark = "| "
	}
	if err := os.WriteFile(h.path, append(notes, mark...), 0o600); err != nil {
		return err
	}
	if verify && regexp.MustCompile(`bug [^|/]*$`).Match(notes) {
		return errors.New("missed")
	}
	return nil
}

func checkRealRuns(t *testing.T, project string, runs []realRun) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a project")
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", project))); err != nil {
		t.Fatal(err)
	}
	for _, c := range runs {
		t.Run(c.run, func(t *testing.T) {
			got, notes := c.execute(t, dir)
			for _, pattern := range c.want {
				if i := slices.IndexFunc(got, regexp.MustCompile("^"+pattern+"$").MatchString); i >= 0 {
					got = slices.Delete(got, i, i+1)
				} else {
					t.Errorf("missing:    %s", pattern)
				}
			}
			for _, line := range got {
				t.Errorf("unexpected: %s", line)
			}
			if notes != c.notes {
				t.Errorf("the notes are %q, want %q", notes, c.notes)
			}
		})
	}
}

func (c realRun) execute(t *testing.T, dir string) (got []string, notes string) {
	hook := notingHook{path: filepath.Join(t.TempDir(), "notes")}
	if err := os.WriteFile(hook.path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var options suite.Options
	if c.notes != "" {
		options.Hooks.Step = []suite.StepHook{hook}
	}
	var mu sync.Mutex
	emit := func(e event.Event) {
		mu.Lock()
		defer mu.Unlock()
		switch e := e.(type) {
		case event.Warning:
			got = append(got, "warning: "+e.Text)
		case event.Output:
			t.Log(e.Line)
		}
	}
	scratch := filepath.Join(t.TempDir(), "a folder")
	if err := os.Mkdir(scratch, 0o700); err != nil {
		t.Fatal(err)
	}
	target := suite.Target{Env: append(os.Environ(), "NOTES="+hook.path), Scratch: scratch}
	for _, r := range New(config.Suite{Name: "s", Run: c.run}, dir).Run(t.Context(), target, options, emit) {
		line := describe([]event.Result{r}) + strings.TrimRight(" "+r.SkipReason, " ")
		if len(r.Failures) > 0 && r.Failures[0].File != "" {
			line += fmt.Sprintf(" @%s:%d", strings.TrimPrefix(r.Failures[0].File, dir+"/"), r.Failures[0].Line)
		}
		got = append(got, line)
	}
	written, _ := os.ReadFile(hook.path)
	return got, strings.TrimSpace(string(written))
}

// goTest links without symbols and does not vet, which is most of a small test's time.
const goTest = "go test -vet=off -ldflags='-s -w' -count=1 "

func TestRealGoTests(t *testing.T) {
	failures := []string{
		`TestFails failed: a_test.go:10: no luck @fails/a_test.go:10`,
		`TestTable/bad failed: a_test.go:14: want 1 got 2 @fails/a_test.go:14`,
		`TestPanics failed: panic: oh no .* @panics/a_test.go:6`,
		`example.com/m/broken failed: .*undefined: missing .* @broken/a_test.go:3`,
		`example.com/m/exits failed: .*no cluster.*`,
	}
	verbose := append([]string{"TestPasses passed", "TestTable/good passed", "TestLogs passed", "TestPrints passed"}, failures...)
	const all = "./fails ./quotes ./panics ./broken ./exits ./empty | cat"
	const hangs = `TestHangs failed: the test did not finish panic: test timed out after .* @hangs/a_test.go:6`
	checkRealRuns(t, "gotests", []realRun{
		{run: goTest + all, want: append([]string{"example.com/m/quotes passed"}, failures...)},
		{run: goTest + "-v " + all, want: verbose},
		{run: goTest + "-json " + all, want: verbose},
		{run: goTest + "-timeout=1s ./hangs | cat", want: []string{hangs}},
		{run: goTest + "-timeout=1s -v ./hangs | cat", want: []string{hangs}},
		{run: "cd quotes && " + goTest, want: []string{"s passed"}},
		{
			run:  "cd fails && " + goTest + "| cat; cd ../quotes && " + goTest,
			want: append([]string{"example.com/m/quotes passed"}, failures[:2]...),
		},
		{run: goTest + "-c ./fails && ./fails.test | cat", want: failures[:2]},
		{run: goTest + "./absent | cat", want: []string{`./absent failed: .*directory not found.*`}},
		{
			run:  goTest + "-v ./skips",
			want: []string{"TestSkips passed", "TestSkips/all skipped not today", "warning: .* skipped all of its tests"},
		},
		{run: goTest + "-run None ./skips ./empty", want: []string{"s passed", "warning: .* ran no test; .*"}},
		{run: goTest + "-json ./empty", want: []string{"s passed", "warning: .* ran no test; .*"}},
		{run: "make absent | tee log", want: []string{`s failed: .* printed a failure: make.*: \*\*\* .*absent.*`}},
		{run: `printf 'a:\n\tfalse' | make -f - | cat`, want: []string{`s failed: .* printed a failure: make.* Error 1.*`}},
		{run: `printf 'a:\n\t-false' | make -f - | cat`, want: []string{"s passed", "warning: .* its pipe hides a failure; .*"}},
		{run: "make absent || true", want: []string{"s passed"}},
		{run: "make absent | cat; " + goTest + "./quotes", want: []string{"s passed"}},
		{run: "false | tee log", want: []string{"s passed", "warning: .* its pipe hides a failure; .*"}},
		{run: goTest + "./fails -args -misspelt", want: []string{`example.com/m/fails failed: flag provided but not defined: -misspelt`}},
		{run: "go test -bad=1 -count=x | cat", want: []string{"s passed", "warning: .* its pipe hides a failure; .*"}},
		{
			run:  goTest + "-v ./flaky || AGAIN=1 " + goTest + "./flaky",
			want: []string{"s passed", "warning: failed at first, .*: TestFlaky"},
		},
		{
			run:  goTest + "-v ./flaky | cat; AGAIN=1 " + goTest + "-v ./flaky",
			want: []string{"TestFlaky failed: .*", "TestFlaky passed"},
		},
		{
			run: goTest + "-json ./serial",
			want: []string{
				"TestA passed", "TestA/sub passed", "TestB failed: missed @serial/a_test.go:20", "TestC passed", "TestD skipped not today",
			},
			notes: "| a cleanup | bug | c | | |",
		},
		{
			run:   "go fmt ./serial && " + goTest + "./serial",
			want:  []string{"s passed", "TestB failed: missed @serial/a_test.go:20"},
			notes: "| a cleanup | bug | c | | |",
		},
		{run: goTest + "./parallel", want: []string{"s passed", "no missed event in s failed: missed"}, notes: "| bug |"},
		{
			run:   goTest + "-timeout=59s ./serial",
			want:  []string{"s passed", "no missed event in s failed: missed", `warning: from "TestA" on, .* timeout of 59s; .*`},
			notes: "a cleanup bug c |",
		},
		{
			run:  "go test -vet=off -ldflags='-s -w' ./quotes >/dev/null; go test -vet=off -ldflags='-s -w' ./quotes",
			want: []string{"s passed", "warning: go test reused an earlier result for example.com/m/quotes, .*"},
		},
		{run: goTest + "./fails", want: failures[:2], notes: "| | / / /"},
		{
			run:   "echo 'func TestE(*testing.T) {}' >>serial/b_test.go; " + goTest + "-run TestE ./serial",
			want:  []string{"s failed: .*serial/b_test.go changed while the command ran.*"},
			notes: "/",
		},
	})
}

func TestRealGinkgo(t *testing.T) {
	failures := []string{
		`widget fails failed: want 1 got 2 @specs/a_test.go:13`,
		`widget panics failed: Test Panicked assignment to entry in nil map @specs/a_test.go:17`,
		`widget hangs failed: A spec timeout occurred @specs/a_test.go:19`,
		`widget when unprepared never runs failed: no fixture @specs/a_test.go:28`,
	}
	specs := append([]string{
		"widget passes passed", "widget is flaky passed", "widget is pending skipped the spec is pending", "widget skips skipped not today",
	}, failures...)
	setUp := []string{
		`\[BeforeSuite\] failed: no cluster at all @setup/a_test.go:5`,
		`\[AfterSuite\] failed: Test Panicked nothing to stop @setup/a_test.go:7`,
	}
	const crash = `crashes failed: the spec did not finish .*panic: in the background .* @crash/a_test.go:5`
	const all = "./specs ./setup ./plain ./crash | cat"
	const ginkgo = "go tool ginkgo --vet=off "
	held := []string{"it a passed", "it c skipped .*", "it d passed", "it e passed", "it f passed"}
	unselected := []string{"it [a-f] skipped .*", "it [a-f] skipped .*", "it [a-f] skipped .*"}
	checkRealRuns(t, "ginkgo", []realRun{
		{run: goTest + all, want: slices.Concat(specs, setUp, []string{crash, "example.com/g/plain passed"})},
		{run: "GINKGO_NO_COLOR=1 " + goTest + "-json " + all, want: slices.Concat(specs, setUp, []string{crash, "TestPlain passed"})},
		{run: goTest + "-v ./specs ./setup -ginkgo.v -ginkgo.junit-report=own.xml | cat", want: slices.Concat(specs, setUp)},
		{run: ginkgo + "-r --keep-going --skip-package=held,crash --junit-report=r.xml | cat", want: slices.Concat(specs, setUp)},
		{run: ginkgo + "--procs=2 --keep-going ./specs ./setup | cat", want: slices.Concat(specs, setUp)},
		// With flags of its own, the command has no agent.
		{run: "GOFLAGS=-tags=e2e " + goTest + "./specs ./setup | cat", want: slices.Concat(failures, setUp)},
		{
			run:  goTest + "./held -ginkgo.focus=none",
			want: slices.Concat(unselected, unselected, []string{"warning: .* skipped all of its tests"}),
		},
		{
			run:  goTest + "./held -ginkgo.focus=none -ginkgo.fail-on-empty | cat",
			want: slices.Concat(unselected, unselected, []string{"TestSuite failed: FAIL! - Detected no specs ran .*"}),
		},
		{
			run:   "go vet ./held && " + goTest + "./held",
			want:  append([]string{"it b failed: missed @held/a_test.go:20"}, held...),
			notes: "| setup | a cleanup | bug | bug e / f | |",
		},
	})
}

func TestRealPytest(t *testing.T) {
	pytest, err := exec.LookPath("pytest-3")
	if err != nil {
		t.Skip("pytest-3 is not installed")
	}
	checkRealRuns(t, "pytest", []realRun{
		{
			run:   pytest + " -s | cat",
			want:  []string{"test_a passed", `test_b\[bug\] failed: missed`, "test_c passed"},
			notes: "| a cleanup | bug | c | |",
		},
		{
			run:   "PYTHONPATH=. " + pytest,
			want:  []string{"test_a passed", `test_b\[bug\] passed`, "test_c passed", "no missed event in s failed: missed"},
			notes: "a cleanup bug c |",
		},
		{run: "BREAK=1 " + pytest + " -k test_c | cat", want: []string{"test_c failed: .* @test_held.py:31"}, notes: "| c / /"},
		{
			run:   "BREAK=1 PYTEST_ADDOPTS= " + pytest + " -k test_c | cat",
			want:  []string{"s failed: .* printed a failure: 1 failed, 2 deselected in .*"},
			notes: "| c / /",
		},
		{run: pytest + " absent.py 2>&1 | cat", want: []string{"s failed: .* file or directory not found: absent.py"}},
		{run: pytest + " -k none | cat", want: []string{"s passed", "warning: .* ran no test; .*"}},
	})
}
