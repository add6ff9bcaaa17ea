package report

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/api/event"
)

func sampleRun() Run {
	started := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	return Run{
		Started: started,
		Results: []event.Result{{
			Suite: "e2e", Name: "scales", File: "t.yaml", Line: 3, Verdict: event.Failed, Started: started, Elapsed: 2 * time.Second,
			Failures:   []event.Failure{{Step: "grow", Elapsed: 1500 * time.Millisecond, Message: "</script>", Causes: []string{"quota"}}},
			Operations: []event.Operation{{Step: "grow", Verb: "assert", Elapsed: time.Second, Reaction: 250 * time.Millisecond}},
		}},
		Warnings: []event.Warning{{Text: "odd", File: "t.yaml", Line: 9}},
		Findings: event.Findings{Stubs: []string{"redis"}, Timeline: func() []event.TimelineEntry {
			return []event.TimelineEntry{{Time: started.Add(time.Second), Kind: event.LogEntry, Source: "operator", Message: "hello"}}
		}},
	}
}

func written(t *testing.T, write func(string, Run) error) string {
	path := filepath.Join(t.TempDir(), "report")
	if err := write(path, sampleRun()); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheJSONReportKeepsItsFormat(t *testing.T) {
	const wantText = `{
		"format": 1, "status": "failed", "summary": {"failed": 1, "passed": 0, "skipped": 0}, "stubs": ["redis"],
		"warnings": [{"file": "t.yaml", "line": 9, "message": "odd"}],
		"tests": [{
			"suite": "e2e", "name": "scales", "file": "t.yaml", "line": 3, "status": "failed",
			"startTime": "2026-01-02T03:04:05Z", "endTime": "2026-01-02T03:04:07Z",
			"failures": [{"step": "grow", "seconds": 1.5, "message": "</script>", "causes": ["quota"]}],
			"operations": [{"step": "grow", "verb": "assert", "seconds": 1, "reactionSeconds": 0.25}]
		}]
	}`
	var want, got any
	for text, into := range map[string]*any{wantText: &want, written(t, WriteJSON): &got} {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestJUnitHasWarningsAndStubs(t *testing.T) {
	got := written(t, WriteJUnit)
	for _, want := range []string{`<property name="stubs" value="redis">`, `<system-err>warning: t.yaml:9: odd`, `time="2.000"`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

func TestThePageHoldsTheRunAsEscapedData(t *testing.T) {
	got := written(t, WriteHTML)
	for _, want := range []string{`"timeline":[[1000,"log","","operator","hello",[],false,false]]`, `\u003c/script\u003e`} {
		if !strings.Contains(got, want) {
			t.Errorf("the page has no %s", want)
		}
	}
	if opened, closed := strings.Count(got, "<script"), strings.Count(got, "</script>"); opened != closed {
		t.Errorf("%d script elements are opened and %d closed", opened, closed)
	}
}
