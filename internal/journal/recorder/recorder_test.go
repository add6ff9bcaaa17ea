package recorder

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/fakeapi"
)

func TestEachPageContinuesTheLast(t *testing.T) {
	pages := map[string]journal.Page{
		"after=-1&with=":      {Next: 4},
		"after=4&with=":       {Next: 5, Writes: []journal.Write{{Name: "a"}}},
		"after=5&with=pods":   {Next: 9, Writes: []journal.Write{{Name: "b"}}, Gap: true, Pods: map[string]journal.Activity{"n/p": {}}},
		"after=9&with=rights": {Next: 9, Permissions: []journal.Usage{{User: "u"}}},
	}
	r := &Recorder{next: -1, client: fakeapi.Serve(t, func(w http.ResponseWriter, request *http.Request) {
		page, expected := pages[request.URL.RawQuery]
		if !expected || request.URL.Path != "/seatrial/journal" {
			t.Errorf("unexpected request for %s", request.URL)
		}
		_ = json.NewEncoder(w).Encode(page)
	})}
	for range 2 {
		if err := r.Sync(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if pods, err := r.PodActivity(t.Context()); err != nil || len(pods) != 1 {
		t.Errorf("got the pods %v and %v", pods, err)
	}
	if usages, err := r.Permissions(t.Context()); err != nil || len(usages) != 1 {
		t.Errorf("got the permissions %v and %v", usages, err)
	}
	if writes := r.Writes(); len(writes) != 2 || writes[0].Name != "a" || writes[1].Name != "b" || r.Gaps() != 1 {
		t.Errorf("got %v with %d gaps", writes, r.Gaps())
	}
}

func TestAClusterWithNoJournal(t *testing.T) {
	if _, err := Record(t.Context(), fakeapi.Serve(t, http.NotFound)); !errors.Is(err, ErrNoJournal) {
		t.Errorf("got %v", err)
	}
}

func TestWritesBeyondTheLimitAreAGap(t *testing.T) {
	r := &Recorder{writes: make([]journal.Write, maxWrites-1)}
	r.add(journal.Write{})
	r.add()
	if r.Gaps() != 0 {
		t.Fatal("there is a gap before any write was lost")
	}
	r.add(journal.Write{})
	if len(r.Writes()) != maxWrites || r.Gaps() != 1 {
		t.Errorf("got %d writes with %d gaps", len(r.Writes()), r.Gaps())
	}
}

func TestLargeWritesFillTheRecorderSooner(t *testing.T) {
	var r Recorder
	write := journal.Write{Changes: []event.Change{{Path: strings.Repeat("a", 1<<20)}}}
	for range 100 {
		r.add(write)
	}
	if gaps := r.Missing(); len(r.Writes()) != 64 || len(gaps) != 1 || gaps[0].Reason != Full {
		t.Errorf("got %d writes with the gaps %v", len(r.Writes()), gaps)
	}
}

func TestWatchedChangesBecomeWrites(t *testing.T) {
	widget := func(size int64, managers ...string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{Object: map[string]any{"kind": "Widget", "size": size}}
		object.SetName("w")
		var entries []metav1.ManagedFieldsEntry
		for i, manager := range managers {
			entries = append(entries, metav1.ManagedFieldsEntry{Manager: manager, Time: new(metav1.Unix(int64(100-i), 0))})
		}
		object.SetManagedFields(entries)
		return object
	}
	handler := &watchHandler{recorder: &Recorder{}, resource: "widgets.example.com"}
	handler.OnAdd(widget(0, "before-the-run"), true)
	handler.OnAdd(widget(1, "kubectl"), false)
	handler.OnUpdate(widget(1, "kubectl"), widget(2, "operator", "kubectl"))
	handler.OnDelete(widget(2, "operator"))
	var got []string
	for _, write := range handler.recorder.Writes() {
		got = append(got, fmt.Sprintf("%s %s by %q %v", write.Verb, write.Object(), write.Writer(), write.Changes))
	}
	want := []string{
		`create Widget w by "kubectl" [size: none → 1]`, `update Widget w by "operator" [size: 1 → 2]`, `delete Widget w by "" []`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
