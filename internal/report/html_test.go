package report

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

func ref(subject string) event.ObjectRef {
	object, _ := parseSubject(subject)
	return object
}

func writeOf(subject string, owners ...string) event.TimelineEntry {
	entry := event.TimelineEntry{Kind: event.WriteEntry, Message: subject, Object: ref(subject), Namespace: ref(subject).Namespace}
	for _, owner := range owners {
		entry.Owners = append(entry.Owners, ref(owner))
	}
	return entry
}

func logOf(line string) event.TimelineEntry {
	return event.TimelineEntry{Kind: event.LogEntry, Message: line}
}

// testIn returns a test that ran for the first minute, and created the subjects.
func testIn(namespace string, subjects ...string) event.Result {
	test := event.Result{Namespace: namespace, Elapsed: time.Minute}
	for _, subject := range subjects {
		test.Operations = append(test.Operations, event.Operation{Verb: "create", Subject: subject})
	}
	return test
}

func TestATimelineKeepsToItsTest(t *testing.T) {
	for name, c := range map[string]struct {
		tests        []event.Result
		own, foreign []event.TimelineEntry
	}{
		"its namespace": {
			tests: []event.Result{testIn("team"), testIn("team-a")},
			own:   []event.TimelineEntry{writeOf("Pod team/web"), logOf(`{"namespace":"team"}`), logOf("dial db.team.svc")},
			foreign: []event.TimelineEntry{
				writeOf("Pod team-a/web"), writeOf("Lease ops/leader"), writeOf("Fleet team"),
				logOf("team-a/web"), logOf("steam"), logOf("idle"),
			},
		},
		"what is named after a generated namespace": {
			tests:   []event.Result{testIn("chainsaw-abc")},
			own:     []event.TimelineEntry{writeOf("ClusterRole chainsaw-abc-reader"), logOf("made demo-chainsaw-abc-guest")},
			foreign: []event.TimelineEntry{writeOf("ClusterRole chainsaw-abcd-reader")},
		},
		"what it named, and what that owns": {
			tests: []event.Result{testIn("ours", "Fleet blue", "ConfigMap ops/settings", "Pod"), testIn("theirs", "Fleet red")},
			own: []event.TimelineEntry{
				writeOf("Pod ops/blue-1", "Deployment blue"), writeOf("Deployment ops/blue", "Fleet blue"),
				writeOf("Fleet blue", "Fleet blue"),
				writeOf("Namespace zone", "Fleet blue"), writeOf("Secret zone/key"), writeOf("ConfigMap ops/settings"),
				logOf("reconciling blue"), logOf("read ops/settings"), logOf("pod=blue-1 namespace=ops"),
			},
			foreign: []event.TimelineEntry{
				writeOf("Deployment ops/red", "Fleet red"), writeOf("Pod theirs/p", "Deployment blue"),
				logOf("reconciling red"), logOf("reconciling theirs/blue"), logOf("read settings"), logOf("ops started"),
			},
		},
		"a namespace that tests share": {
			tests:   []event.Result{testIn("all", "Widget all/a"), testIn("all", "Widget all/b")},
			own:     []event.TimelineEntry{writeOf("Pod all/of-a", "Widget a"), logOf("reconciling all/a")},
			foreign: []event.TimelineEntry{writeOf("Pod all/of-b", "Widget b"), logOf("reconciling all/b")},
		},
	} {
		entries := slices.Concat(c.own, c.foreign)
		own := newTimelineIndex(entries, c.tests).own(c.tests[0])
		for i, entry := range entries {
			if got := slices.Contains(own, i); got != (i < len(c.own)) {
				t.Errorf("%s: %q is the test's own: %t", name, entry.Message, got)
			}
		}
	}
}

func TestACaseOfACommandHasNoScope(t *testing.T) {
	if own := newTimelineIndex([]event.TimelineEntry{logOf("a")}, nil).own(testIn("")); own != nil {
		t.Errorf("got %v", own)
	}
}

const goTrace = "goroutine 1 [running]:\nmain.main()\n\t/src/main.go:3 +0x1\n"

func TestAGistIsOneLine(t *testing.T) {
	for message, want := range map[string]string{
		"Pod ns/web   t.yaml:22\n  status.phase: want Running, got Pending": "Pod web · status.phase: want Running, got Pending",
		"it wrote:\n  \x1b[31mpanic: no\n\n" + goTrace + "exit status 2":    "it wrote: panic: no · exit status 2",
		strings.Repeat("é", 999): strings.Repeat("é", maxGistLength-1) + "…",
	} {
		if got := gist(message, "ns"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestThePageHoldsATraceOnce(t *testing.T) {
	text := "panic: no\n" + goTrace
	run := Run{
		Results:  []event.Result{{Output: text, Failures: []event.Failure{{Message: text, Causes: []string{text}}}}},
		Warnings: []event.Warning{{Text: "odd", Detail: text}},
		Findings: event.Findings{Timeline: func() []event.TimelineEntry { return []event.TimelineEntry{logOf(text)} }},
	}
	data, err := json.Marshal(pageData(run))
	if err != nil {
		t.Fatal(err)
	}
	if traces, uses := strings.Count(string(data), "main.go:3"), strings.Count(string(data), `["panic: no\n",0`); traces != 1 || uses != 5 {
		t.Errorf("%d traces are used %d times in %s", traces, uses, data)
	}
}
