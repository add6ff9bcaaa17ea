package timeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/journal/recorder"
)

// maxListedGaps is how many gaps the warning lists. The timeline has them all.
const maxListedGaps = 10

// reportGaps adds the recorder's gaps to the timeline, and warns once of all that the timeline lacks.
func (c *checker) reportGaps(gaps []recorder.Gap, report *check.Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var spans, missed []string
	for _, gap := range gaps {
		message := "Writes are missing here, because " + string(gap.Reason) + "."
		c.entries = append(c.entries, event.TimelineEntry{Time: gap.From, Until: gap.To, Kind: event.GapEntry, Message: message})
		// A run whose cluster died already says so.
		if !report.Incomplete || gap.Reason != recorder.Disconnected {
			spans, missed = append(spans, gap.String()), []string{"writes"}
		}
	}
	if !c.fullSince.IsZero() {
		const reason = "because a run keeps only its first 100,000, and at most 64 MiB"
		c.entries = append(c.entries, event.TimelineEntry{
			Time: c.fullSince, Until: time.Now(), Kind: event.GapEntry, Message: "Events and log lines are missing here, " + reason + ".",
		})
		span := fmt.Sprintf("events and log lines from %s on are missing, %s", c.fullSince.Format(time.TimeOnly), reason)
		spans = slices.Insert(spans, 0, span)
		missed = append(missed, "events and log lines")
	}
	if len(spans) == 0 {
		return
	}
	if len(spans) > maxListedGaps {
		spans = append(spans[:maxListedGaps], fmt.Sprintf("and %d more gaps", len(spans)-maxListedGaps))
	}
	text := "some " + strings.Join(missed, ", ") + " were not recorded, so timelines have gaps"
	if missed[0] == "writes" {
		text += " and a hot loop may have been missed"
	}
	report.Warnings = append(report.Warnings, event.Warning{Text: text, Detail: strings.Join(spans, "\n")})
}
