package fullstore

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/fakeapi"
)

func TestOnlyARefusalDuringTheRunIsReported(t *testing.T) {
	began := time.Unix(1000, 0)
	refusedAt := func(refused time.Time) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(journal.StoreStatus{Refused: refused, Message: "it is full"})
		}
	}
	for name, test := range map[string]struct {
		server     http.HandlerFunc
		hasJournal bool
		want       string
	}{
		"during the run":   {refusedAt(began.Add(time.Second)), true, "it is full"},
		"before the run":   {refusedAt(began.Add(-time.Second)), true, ""},
		"an older cluster": {http.NotFound, true, ""},
		"another provider": {refusedAt(began.Add(time.Second)), false, ""},
	} {
		c := New(check.Options{NoRecord: true})
		c.Start(t.Context(), &check.Run{Began: began, HasJournal: test.hasJournal, Client: fakeapi.Serve(t, test.server)})
		var report check.Report
		err := c.Finish(t.Context(), &report)
		var got string
		for _, warning := range report.Warnings {
			got += warning.Text
		}
		if err != nil || got != test.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}
