package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/testrun"
)

func chainsawTest(folder, name, operation string) string {
	return fmt.Sprintf(`
-- %s/chainsaw-test.yaml --
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: %s}
spec: {steps: [{try: [{%s: {content: "true"}}]}]}
`, folder, name, operation)
}

func inProjectWithSuites(t *testing.T, moreFiles string) {
	inProject(t, `
-- seatrial.yaml --
apiVersion: seatrial/v1
tests:
  - {name: e2e, chainsaw: tests/e2e}
  - {name: upgrade, chainsaw: tests/upgrade}
  - {name: scale-sdk, run: "true"}
-- tests/e2e/fixtures/pod.yaml --
`+chainsawTest("tests/e2e/scaling/down", "scale-down", "script")+
		chainsawTest("tests/e2e/scaling/up", "scale-up", "script")+
		chainsawTest("tests/e2e/scaling-old", "old", "script")+
		chainsawTest("tests/upgrade", "upgrade", "script")+
		chainsawTest("loose", "loose", "script")+moreFiles)
}

// listed returns the names that `seatrial test --list` shows, and its standard error.
func listed(t *testing.T, args string) (names, stderr string) {
	status, stdout, stderr := run(t.Context(), "test --list "+args)
	if status != 0 {
		t.Errorf("%s: status %d: %s", args, status, stderr)
	}
	var all []string
	for line := range strings.Lines(stdout) {
		all = append(all, strings.Fields(line)[0])
	}
	return strings.Join(all, " "), strings.TrimSpace(stderr)
}

func TestPathsAndRunPickTests(t *testing.T) {
	inProjectWithSuites(t, "")
	const found = "using the project seatrial.yaml"
	const bare = "no suite of seatrial.yaml includes loose, so its tests run on a bare cluster"
	for args, want := range map[string]struct{ names, note string }{
		"--run scale":                                       {"scale-down scale-up scale-sdk", ""},
		"--run up$|^old":                                    {"old scale-up", ""},
		"--run up$ --run ^old":                              {"old scale-up", ""},
		"--run scale --suite e2e":                           {"scale-down scale-up", ""},
		"--run scale --exclude-test-regex up":               {"scale-down scale-sdk", ""},
		"tests/e2e/scaling":                                 {"scale-down scale-up", found},
		"tests/e2e/scaling/ --run up":                       {"scale-up", found},
		"tests/upgrade tests/e2e/scaling/up":                {"scale-up upgrade", found},
		"tests/e2e/scaling/up/chainsaw-test.yaml":           {"scale-up", found},
		"tests --run up":                                    {"scale-up upgrade", found},
		"tests/upgrade --test-dir loose":                    {"loose", ""},
		"loose":                                             {"loose", bare},
		"tests/e2e/scaling --shard-count 2 --shard-index 1": {"scale-up", found},
	} {
		if names, note := listed(t, args); names != want.names || note != want.note {
			t.Errorf("%s: got %q and the note %q, want %q", args, names, note, want)
		}
	}
}

func TestRunFindsNamesakesByEitherName(t *testing.T) {
	inProjectWithSuites(t, chainsawTest("tests/e2e/other", "old", "script"))
	if names, _ := listed(t, "--run ^old$"); names != "old old" {
		t.Errorf("their own name selects %q", names)
	}
	pasted := testrun.Pick{Names: []*regexp.Regexp{regexp.MustCompile("old (other)")}}
	manager := environment.Manager{Home: state.Home{State: t.TempDir()}, Emit: event.Discard}
	suites, err := testrun.List(t.Context(), manager, ".", testrun.Selection{Pick: pasted})
	if err != nil {
		t.Fatal(err)
	}
	if tests := suites[0].Tests(); len(tests) != 1 || tests[0].Name != "old (other)" {
		t.Errorf("a name from --list selects %v", tests)
	}
}

func TestAFolderWarnsOfTestsThatAreInNoSuite(t *testing.T) {
	inProjectWithSuites(t, chainsawTest("tests/stray", "stray", "script"))
	const warning = "tests has test files that are in no suite and do not run (1), such as tests/stray/chainsaw-test.yaml"
	if names, note := listed(t, "tests"); strings.Contains(names, "stray") || !strings.Contains(note, warning) {
		t.Errorf("got %q and the note %q", names, note)
	}
}

func TestTheWorkingFolderPicksTests(t *testing.T) {
	inProjectWithSuites(t, "")
	t.Chdir("tests/e2e/scaling")
	if names, note := listed(t, ""); names != "scale-down scale-up" || !strings.HasPrefix(note, "using the project /") {
		t.Errorf("got %q and the note %q", names, note)
	}
}

func TestAChoiceWithNoTestsIsBadInput(t *testing.T) {
	inProjectWithSuites(t, "")
	for args, want := range map[string]string{
		"--run nothing":                    "no tests found: the selector and patterns leave none",
		"tests/upgrade --run scale":        "no tests found: the selector and patterns leave none",
		"tests/upgrade tests/e2e/fixtures": "no tests found in tests/e2e/fixtures",
		"tests/upgrade --suite e2e":        "no tests found in tests/upgrade",
		"tests/upgrade loose":              "tests/upgrade and loose are not in the suites of one project",
		"tests/e2e/scalng":                 `did you mean "tests/e2e/scaling"?`,
	} {
		if status, _, stderr := run(t.Context(), "test --list "+args); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: got %d and %q, want %q", args, status, stderr, want)
		}
	}
}

func TestOnlyMistakesBeneathThePathsMatter(t *testing.T) {
	inProjectWithSuites(t, chainsawTest("tests/e2e/unfinished", "unfinished", "skript"))
	if names, _ := listed(t, "tests/e2e/scaling"); names != "scale-down scale-up" {
		t.Errorf("got %q", names)
	}
	for _, path := range []string{".", "tests/e2e", "tests/e2e/unfinished/chainsaw-test.yaml"} {
		if status, _, stderr := run(t.Context(), "test --list "+path); status != 2 || !strings.Contains(stderr, `unknown key "skript"`) {
			t.Errorf("%s: got %d and %q", path, status, stderr)
		}
	}
}
