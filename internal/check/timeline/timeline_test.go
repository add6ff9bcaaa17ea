package timeline

import (
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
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
		{Time: at(1), Kind: event.WriteEntry, Namespace: "shop", Source: "kcm", Message: "create Namespace shop", System: true},
		{Time: at(2), Kind: event.EventEntry, Namespace: "shop", Source: "kubelet", Message: "Pod shop/web: Failed: ***", Warning: true},
		{Time: at(4), Kind: event.WriteEntry, Source: "alice", Message: "update Widget w", Changes: setTo("***")},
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
		{Time: at(2), Kind: event.LogEntry, Source: "web", Message: "(a line of 4097 bytes)"},
	}
	if !reflect.DeepEqual(c.entries, want) {
		t.Errorf("got  %+v\nwant %+v", c.entries, want)
	}
}
