package coverage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
)

func writeProfiles(t *testing.T, texts ...string) []string {
	t.Helper()
	var files []string
	for _, text := range texts {
		file := filepath.Join(t.TempDir(), "cover.out")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

func TestMergeAddsCountsAcrossModesAndNames(t *testing.T) {
	profiles, err := merge(writeProfiles(t,
		"mode: atomic\n/src/p/a.go:1.1,2.1 2 5\n/src/p/a.go:3.1,4.1 1 0\n",
		"mode: set\nm/p/a.go:1.1,2.1 2 1\nm/p/a.go:3.1,4.1 1 1\nm/q/b.go:1.1,2.1 4 0\n",
	), map[string]string{"m/p": "/src/p"})
	if err != nil {
		t.Fatal(err)
	}
	got := summarize(profiles)
	if want := "mode: atomic\nm/p/a.go:1.1,2.1 2 6\nm/p/a.go:3.1,4.1 1 1\nm/q/b.go:1.1,2.1 4 0\n"; got.Profile != want {
		t.Errorf("got %q, want %q", got.Profile, want)
	}
	if got.Total != (event.Statements{Covered: 3, All: 7}) || got.Packages["m/q"] != (event.Statements{All: 4}) {
		t.Errorf("got %s in all, and %v", got.Total, got.Packages)
	}
}

func TestMergeRefuses(t *testing.T) {
	for second, want := range map[string]string{
		"mode: set\nm/a.go:1.1,3.1 2 1\n": "this profile is of another version of m/a.go",
		"not a profile\n":                 "cannot merge this",
	} {
		_, err := merge(writeProfiles(t, "mode: set\nm/a.go:1.1,2.1 2 1\n", second), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheMinimumAppliesToThePatchIfThereIsOne(t *testing.T) {
	half, quarter := event.Statements{Covered: 2, All: 4}, event.Statements{Covered: 1, All: 4}
	for want, coverage := range map[string]event.Coverage{
		"": {Total: half, Patch: quarter},
		"coverage is 25.0% (1 of 4 statements), below the --cover-min of 50%": {Total: quarter},
		"coverage of the changes since main is 25.0% (1 of 4 statements), below the --cover-min of 50%": {
			Total: half, Since: "main", Patch: quarter,
		},
	} {
		if got := strings.Join(shortfall(&coverage, 50), "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoStatementsAreNotFullCoverage(t *testing.T) {
	unchanged := event.Coverage{Total: event.Statements{Covered: 1, All: 4}, Since: "main"}
	for _, c := range []struct {
		coverage event.Coverage
		minimum  float64
		warning  string
		failed   int
	}{
		{event.Coverage{}, 0, "--cover judged nothing: ", 0},
		{event.Coverage{}, 50, "--cover judged nothing: ", 1},
		{unchanged, 50, "--cover-diff judged nothing: ", 0},
	} {
		var report check.Report
		judge(&c.coverage, c.minimum, &report)
		if len(report.Warnings) != 1 || !strings.HasPrefix(report.Warnings[0].Text, c.warning) || len(report.Failed) != c.failed {
			t.Errorf("%+v: got %+v", c, report)
		}
	}
	if got := unchanged.Patch.String(); got != "no statements" {
		t.Errorf("got %q", got)
	}
}
