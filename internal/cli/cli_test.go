package cli

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/pflag"
)

// inProject makes the files of an archive in a new working folder, with a home of its own.
func inProject(t *testing.T, archive string) {
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("SEATRIAL_HOME", t.TempDir())
	t.Setenv("GITHUB_ACTIONS", "")
}

// run runs a command line whose words have no spaces.
func run(ctx context.Context, line string) (status int, stdout, stderr string) {
	var out, err strings.Builder
	status = execute(ctx, strings.Fields(line), &out, &err)
	return status, out.String(), err.String()
}

func TestExitStatuses(t *testing.T) {
	inProject(t, "-- typo/seatrial.yaml --\napiVersion: seatrial/v1\ntest: []\n")
	for line, want := range map[string]struct {
		status int
		text   string
	}{
		"version":                  {0, "Kubernetes"},
		"status":                   {0, "down"},
		"tset":                     {2, "see `seatrial --help`"},
		"test typo":                {2, `typo/seatrial.yaml:2:1: unknown key "test"`},
		"test --parallel=-1":       {2, "a whole number, 0 or more"},
		"test --cover-min=NaN":     {2, "from 0 to 100"},
		"test --assert-timeout=0s": {2, "a positive duration"},
		"test --namespace=A":       {2, "lower-case letters"},
		"test --cluster=a":         {2, "write NAME=KUBECONFIG"},
		"test --provider=cloud":    {2, "one of embedded, kind"},
		"test --run=(":             {2, "missing closing )"},
		"test --shard-index=1":     {2, "--shard-count of at least 2"},
		"test --var=x":             {2, "NAME=VALUE"},
		"test --watch --list":      {2, "does not go with --watch"},
		"test --watch --values=-":  {2, "can be read only once"},
		"test a b --test-dir=c":    {2, "DIR is one project's folder"},
		"run true":                 {2, "put the command after --"},
		"logs --follow --previous": {2, "nothing to --follow"},
		"kubeconfig --as=":         {2, "name a user"},
		"kubeconfig":               {3, "no environment is up"},
	} {
		status, stdout, stderr := run(t.Context(), line)
		if status != want.status || !strings.Contains(stdout+stderr, want.text) {
			t.Errorf("%s: got %d and %q, want %+v", line, status, stdout+stderr, want)
		}
	}
}

func TestAnInterruptHidesTheErrorThatItCaused(t *testing.T) {
	inProject(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if status, _, stderr := run(ctx, "kubeconfig"); status != 130 || stderr != "error: interrupted\n" {
		t.Errorf("got %d and %q", status, stderr)
	}
}

func TestEveryFlagOfTestIsInOneGroup(t *testing.T) {
	command, _, err := Commands().Find([]string{"test"})
	if err != nil {
		t.Fatal(err)
	}
	groups := map[string]int{}
	for _, group := range TestFlagGroups() {
		for _, name := range group.Flags {
			groups[name]++
			if command.Flags().Lookup(name) == nil {
				t.Errorf("%q lists --%s, which does not exist", group.Title, name)
			}
		}
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && groups[flag.Name] != 1 {
			t.Errorf("--%s is in %d groups; list it once in TestFlagGroups", flag.Name, groups[flag.Name])
		}
	})
}

func TestTheHelpOfTestHasExamplesAndThenGroups(t *testing.T) {
	status, help, _ := run(t.Context(), "test --help")
	rest := help
	inOrder := []string{"\nExamples:\n  seatrial test ", "\nChoosing tests:\n", "--run REGEX", "\nCluster:\n", "--provider NAME"}
	for _, want := range inOrder {
		_, after, found := strings.Cut(rest, want)
		if status != 0 || !found {
			t.Fatalf("status %d; no %q at its place in\n%s", status, want, help)
		}
		rest = after
	}
}

func TestHoldPrintsWhatChanged(t *testing.T) {
	before := []string{"HOME=/h", "PATH=/bin", "KUBECONFIG=/k", "SEATRIAL_A=1"}
	got := changesTo(before, append(slices.Clone(before), "PATH=/tools:/bin"))
	if len(got) != 3 || got["PATH"] != "/tools:/bin" || got["KUBECONFIG"] != "/k" || got["SEATRIAL_A"] != "1" {
		t.Errorf("got %v", got)
	}
}
