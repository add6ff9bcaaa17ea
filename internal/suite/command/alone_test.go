package command

import (
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
)

func TestWhenAFailedCaseRanAlone(t *testing.T) {
	ran := func(class, name string, from, to int64) event.Result {
		elapsed := time.Duration(to-from) * time.Second
		return event.Result{Class: class, Name: name, Verdict: event.Failed, Started: time.Unix(from, 0), Elapsed: elapsed}
	}
	whole, failed := ran("", "e2e", 1, 30), ran("p", "TestA", 10, 20)
	for name, c := range map[string]struct {
		results []event.Result
		alone   bool
	}{
		"between others":   {[]event.Result{failed, ran("p", "TestB", 2, 10), ran("p", "TestC", 20, 25), whole}, true},
		"with its subtest": {[]event.Result{failed, ran("p", "TestA/b", 11, 12)}, true},
		"beside another":   {[]event.Result{failed, ran("p", "TestB", 15, 25)}, false},
		"with no time":     {[]event.Result{ran("p", "TestA", 1, 5)}, false},
		"the command":      {[]event.Result{whole}, true},
	} {
		var want suite.Span
		if own := c.results[0]; c.alone {
			want = suite.Span{From: own.Started, To: own.Started.Add(own.Elapsed)}
		}
		if got := timeAlone(0, c.results, whole); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
