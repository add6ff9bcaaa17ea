package timeline

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/journal/recorder"
)

func at(second int64) time.Time { return time.Unix(second, 0).UTC() }

func TestMergeSortsMasksAndDropsHeartbeats(t *testing.T) {
	warning := &corev1.Event{
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: "shop", Name: "web"},
		Type:           corev1.EventTypeWarning, Reason: "Failed", Message: "hunter2", ReportingController: "kubelet",
	}
	setTo := func(value string) []event.Change { return []event.Change{{Path: "p", After: value}} }
	entries := []event.TimelineEntry{eventEntry(warning, at(2))}
	writes := []journal.Write{
		{Time: at(1), User: "system:kcm", Agent: "kcm", Verb: journal.Create, Resource: "namespaces", Kind: "Namespace", Name: "shop"},
		{Time: at(3), User: "system:node:a", Verb: journal.Update, Kind: "Lease", Name: "a"},
		{Time: at(4), User: "alice", Verb: journal.Update, Kind: "Widget", Name: "w", Changes: setTo("hunter2")},
	}
	want := []event.TimelineEntry{
		{
			Time: at(1), Kind: event.WriteEntry, Namespace: "shop", Source: "kcm", Message: "create Namespace shop", System: true,
			Object: event.ObjectRef{Kind: "Namespace", Name: "shop"},
		},
		{
			Time: at(2), Kind: event.EventEntry, Namespace: "shop", Source: "kubelet", Message: "Pod shop/web: Failed: ***", Warning: true,
			Object: event.ObjectRef{Kind: "Pod", Namespace: "shop", Name: "web"},
		},
		{
			Time: at(4), Kind: event.WriteEntry, Source: "alice", Message: "update Widget w", Changes: setTo("***"),
			Object: event.ObjectRef{Kind: "Widget", Name: "w"},
		},
	}
	if got := merge(entries, writes, strings.NewReplacer("hunter2", "***").Replace); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestOnlyWholeLinesOfALogAreKept(t *testing.T) {
	var c checker
	c.readLog(strings.NewReader("1970-01-01T00:00:01Z started up\nno timestamp\n"+
		"1970-01-01T00:00:02Z "+strings.Repeat("x", maxLineLength+1)+"\n1970-01-01T00:00:03Z half a sec"), "web")
	want := []event.TimelineEntry{
		{Time: at(1), Kind: event.LogEntry, Source: "web", Message: "started up"},
		{Time: at(2), Kind: event.LogEntry, Source: "web", Message: "(a line of 32769 bytes)"},
	}
	if !reflect.DeepEqual(*c.logs[0], want) {
		t.Errorf("got  %+v\nwant %+v", *c.logs[0], want)
	}
}

func TestATraceJoinsOnlyTheLineThatCameWithIt(t *testing.T) {
	var c checker
	c.readLog(strings.NewReader(`1970-01-01T00:00:01Z ERROR no
1970-01-01T00:00:01Z main.run
1970-01-01T00:00:01.1Z 	/src/main.go:3
1970-01-01T00:00:02Z idle
1970-01-01T00:00:09Z Traceback (most recent call last):
1970-01-01T00:00:09Z   File "a.py", line 1, in f
1970-01-01T00:00:09Z KeyError: 1
`), "web")
	var got []string
	for _, entry := range joinTraces(*c.logs[0]) {
		got = append(got, entry.Message)
	}
	want := []string{
		"ERROR no\nmain.run\n\t/src/main.go:3", "idle", "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEachGapIsShownAndAllGetOneWarning(t *testing.T) {
	behind := recorder.Gap{From: at(1), To: at(2), Reason: recorder.FellBehind}
	lost := recorder.Gap{From: at(3), To: at(4), Reason: recorder.Disconnected}
	for name, want := range map[string]struct {
		gaps           []recorder.Gap
		full, cutShort bool
		shown          int
		warning        string
	}{
		"none":           {},
		"two":            {gaps: []recorder.Gap{behind, lost}, shown: 2, warning: "some writes"},
		"too many lines": {full: true, shown: 1, warning: "some events and log lines"},
		"both":           {gaps: []recorder.Gap{behind}, full: true, shown: 2, warning: "some writes, events and log lines"},
		"a dead cluster": {gaps: []recorder.Gap{lost}, cutShort: true, shown: 1},
	} {
		var c checker
		if want.full {
			c.count = maxEntries
			c.add(&c.entries, event.TimelineEntry{Time: at(5)})
		}
		report, warned := check.Report{Incomplete: want.cutShort}, ""
		c.reportGaps(want.gaps, &report)
		for _, warning := range report.Warnings {
			start, _, _ := strings.Cut(warning.Text, " were not recorded")
			warned += start
		}
		if len(c.entries) != want.shown || warned != want.warning {
			t.Errorf("%s: got the warning %q and %+v", name, warned, c.entries)
		}
	}
}
