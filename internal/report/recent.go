package report

import (
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

// recentOutput has the last lines that users' commands wrote. A failed step's go into the reports.
type recentOutput []timedLine

type timedLine struct {
	time time.Time
	event.Output
}

func (r *recentOutput) add(line event.Output) {
	*r = append(*r, timedLine{time.Now(), line})
	*r = (*r)[max(0, len(*r)-shownOutputLines):]
}

func (r *recentOutput) since(start time.Time) string {
	var text strings.Builder
	for _, line := range *r {
		if !line.time.Before(start) {
			text.WriteString(line.Source + " | " + line.Line + "\n")
		}
	}
	return text.String()
}
