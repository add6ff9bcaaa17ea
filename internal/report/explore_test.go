package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

func TestAnExplorationsLastLineSaysWhatWasNotTried(t *testing.T) {
	tried := map[string]int{"kill": 2, "vary": 1}
	for want, e := range map[string]event.Exploration{
		"no findings in 3 trials of 1 workload, in 2s with seed 0; not tried: nothing": {Trials: tried, Workloads: 1},
		"no findings in 3 trials of 1 workload, in 2s with seed 0; void: 4 trials; not tried: nothing": {
			Trials: tried, Workloads: 1, Void: 4,
		},
		"nothing was judged, in 2s with seed 0, interrupted; not tried: 2 workloads, the rest of the tests": {
			Interrupted: true, WorkloadsLeft: 2, RecordingCut: true,
		},
		"1 finding and 1 accepted in 3 trials of 2 workloads, in 2s with seed 7; " +
			"not tried: 5 trials (drift 1, vary 4), the confirmation of 1 suspect": {
			Trials: tried, Workloads: 2, Seed: 7, NotTried: map[string]int{"vary": 4, "drift": 1}, Pending: 1,
			Findings: []event.Bug{{}, {Accepted: "known"}},
		},
	} {
		e.Elapsed = 2 * time.Second
		if got := ExplorationSummary(e); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAnExplorationsPageKeepsUsersTextAsText(t *testing.T) {
	const markup = `<img src=x onerror="alert(1)">`
	run := []event.RunStep{{Step: markup, Writes: []event.RunWrite{{Text: markup, Changes: []event.Change{{Path: markup}}}}}}
	bug := event.Bug{ID: markup, Differences: []string{markup}, Reference: run, Failing: run}
	path := filepath.Join(t.TempDir(), "explore.html")
	if err := WriteExplorationHTML(path, markup, event.Exploration{Findings: []event.Bug{bug}, Notes: []string{markup}}); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(path)
	if text := string(page); err != nil || strings.Contains(text, "<img") || strings.Count(text, "&lt;img") != 11 {
		t.Errorf("got %v and:\n%s", err, text)
	}
}
