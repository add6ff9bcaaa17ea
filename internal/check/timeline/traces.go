package timeline

import (
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/stacktrace"
)

// maxPause is the longest pause within one entry of a log. A trace that comes later has nothing to do with the line before it.
const maxPause = 250 * time.Millisecond

// joinTraces makes one entry of each stack trace in a container's log and the message that it follows.
func joinTraces(log []event.TimelineEntry) []event.TimelineEntry {
	lines := make([]string, len(log))
	for i, entry := range log {
		lines[i] = entry.Message
	}
	continues := stacktrace.Continues(lines)
	var joined []event.TimelineEntry
	start := 0
	for end := 1; end <= len(log); end++ {
		if end < len(log) && continues[end] && log[end].Time.Sub(log[end-1].Time) <= maxPause {
			continue
		}
		entry := log[start]
		entry.Message = strings.Join(lines[start:end], "\n")
		joined, start = append(joined, entry), end
	}
	return joined
}
