package recorder

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/fakeapi"
)

// fakeJournal returns a recorder, and a function that has it fetch a page. For nil, the request fails.
func fakeJournal(t *testing.T) (*Recorder, func(*journal.Page)) {
	var answer atomic.Pointer[journal.Page]
	r := &Recorder{client: fakeapi.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		page := answer.Load()
		if page == nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		_ = json.NewEncoder(w).Encode(page)
	})}
	return r, func(page *journal.Page) {
		answer.Store(page)
		if err := r.Sync(t.Context()); (err != nil) != (page == nil) {
			t.Fatalf("for the page %v: %v", page, err)
		}
	}
}

func reasons(r *Recorder) []Reason {
	var all []Reason
	for _, gap := range r.Missing() {
		all = append(all, gap.Reason)
	}
	return all
}

func TestWhatCountsAsAGap(t *testing.T) {
	whole, broken := &journal.Page{}, &journal.Page{Gap: true}
	for name, c := range map[string]struct {
		pages []*journal.Page
		want  []Reason
	}{
		"an outage that lost nothing": {[]*journal.Page{whole, nil, nil, whole}, nil},
		"an outage that lost writes":  {[]*journal.Page{whole, nil, broken, whole}, []Reason{Disconnected}},
		"an outage that lasts":        {[]*journal.Page{whole, nil, nil}, []Reason{Disconnected}},
		"losses in a row":             {[]*journal.Page{whole, broken, broken}, []Reason{FellBehind}},
		"losses apart":                {[]*journal.Page{whole, broken, whole, broken}, []Reason{FellBehind, FellBehind}},
	} {
		r, fetch := fakeJournal(t)
		for _, page := range c.pages {
			fetch(page)
		}
		if got := reasons(r); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyASpanThatMeetsAGapIsIncomplete(t *testing.T) {
	r, fetch := fakeJournal(t)
	before := time.Now()
	fetch(&journal.Page{})
	during := time.Now()
	fetch(&journal.Page{Gap: true})
	fetch(&journal.Page{})
	after := time.Now()
	for _, span := range [][2]time.Time{{before.Add(-time.Hour), before.Add(-time.Second)}, {after, after.Add(time.Hour)}} {
		if err := r.CheckComplete(t.Context(), span[0], span[1]); err != nil {
			t.Error(err)
		}
	}
	for _, span := range [][2]time.Time{{before, after}, {during, during}} {
		if err := r.CheckComplete(t.Context(), span[0], span[1]); err == nil || !strings.Contains(err.Error(), "fell behind") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnInterruptIsNoGap(t *testing.T) {
	r, _ := fakeJournal(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := r.CheckComplete(ctx, time.Time{}, time.Now()); err == nil || len(r.Missing()) > 0 {
		t.Errorf("got %v, with the gaps %v", err, r.Missing())
	}
}

func TestAFullRecorderHasOneGap(t *testing.T) {
	r := &Recorder{writes: make([]journal.Write, maxWrites)}
	r.add(journal.Write{Time: time.Unix(1, 0)})
	r.add(journal.Write{Time: time.Unix(5, 0)}, journal.Write{Time: time.Unix(9, 0)})
	if want := []Gap{{From: time.Unix(1, 0), To: time.Unix(9, 0), Reason: Full}}; !slices.Equal(r.Missing(), want) {
		t.Errorf("got %v", r.Missing())
	}
}

func TestAWatchThatCannotResumeIsAGap(t *testing.T) {
	const (
		widget   = `{"type": %q, "object": {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": %s}}`
		bookmark = `{"resourceVersion": "1", "annotations": {"k8s.io/initial-events-end": "true"}}`
		expired  = `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "code": 410, "reason": "Expired"}}`
	)
	var watches atomic.Int32
	expire := make(chan struct{})
	client := fakeapi.Serve(t, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		count := watches.Add(1)
		_, _ = fmt.Fprintf(w, widget, "BOOKMARK", bookmark)
		_, _ = fmt.Fprintf(w, widget, "ADDED", fmt.Sprintf(`{"name": "w%d", "resourceVersion": "2"}`, count))
		w.(http.Flusher).Flush()
		if count == 1 {
			<-expire
			_, _ = fmt.Fprint(w, expired)
			return
		}
		<-request.Context().Done()
	})
	r := Observe(t.Context(), client, []schema.GroupVersionResource{{Group: "example.com", Version: "v1", Resource: "widgets"}})
	awaitWrite(t, r, "w1")
	if got := reasons(r); got != nil {
		t.Errorf("the first watch gave the gaps %q", got)
	}
	close(expire)
	awaitWrite(t, r, "w2")
	if got := reasons(r); !slices.Equal(got, []Reason{Disconnected}) {
		t.Errorf("got %q", got)
	}
}

// awaitWrite polls, since a recorder announces nothing.
func awaitWrite(t *testing.T, r *Recorder, name string) {
	err := wait.PollUntilContextTimeout(t.Context(), 5*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return slices.ContainsFunc(r.Writes(), func(write journal.Write) bool { return write.Name == name }), nil
	})
	if err != nil {
		t.Errorf("no write of %s: %v", name, err)
	}
}
