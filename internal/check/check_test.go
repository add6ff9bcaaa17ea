package check

import (
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
)

func TestFailNeedsAMessage(t *testing.T) {
	var report Report
	report.Fail("checks", "quiet")
	report.Fail("checks", "loud", "first", "second")
	if len(report.Failed) != 1 {
		t.Fatalf("got %+v", report.Failed)
	}
	if got := report.Failed[0]; got.Name != "loud" || got.Verdict != event.Failed || len(got.Failures) != 2 {
		t.Errorf("got %+v", got)
	}
}
