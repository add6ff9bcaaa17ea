package report

import (
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/internal/stacktrace"
)

// maxGistLength is more than fits on a line of the page, which cuts off the rest.
const maxGistLength = 300

// traceTable holds each of a page's stack traces once, since an operator may log the same one thousands of times.
type traceTable struct {
	traces    []string
	positions map[string]int
}

// fold returns text as the page's script reads it. If it has stack traces, that
// is a list of strings and of positions in the table. Otherwise it is a string.
func (t *traceTable) fold(text string) any {
	text = plain(text)
	parts := stacktrace.Split(text)
	if len(parts) == 0 || len(parts) == 1 && !parts[0].IsTrace {
		return text
	}
	return each(parts, func(part stacktrace.Part) any {
		// Unquoting may have brought out control characters.
		piece := plain(part.Text)
		if !part.IsTrace {
			return piece
		}
		if t.positions == nil {
			t.positions = map[string]int{}
		}
		if _, known := t.positions[piece]; !known {
			t.positions[piece] = len(t.traces)
			t.traces = append(t.traces, piece)
		}
		return t.positions[piece]
	})
}

// trailingPlace is the file and line that a message gives after an object's name.
var trailingPlace = regexp.MustCompile(`(?m) {3}\S+:\d+$`)

// gist puts the start of a message on one line. It leaves out stack traces, places and the test's own namespace.
func gist(message, namespace string) string {
	var prose strings.Builder
	for _, part := range stacktrace.Split(plain(message)) {
		if !part.IsTrace {
			prose.WriteString(part.Text)
		}
	}
	text := trailingPlace.ReplaceAllString(plain(prose.String()), "")
	if namespace != "" {
		text = strings.ReplaceAll(text, " "+namespace+"/", " ")
	}
	var line strings.Builder
	for piece := range strings.Lines(text) {
		piece = strings.Join(strings.Fields(piece), " ")
		if piece == "" || line.Len() > maxGistLength {
			continue
		}
		if strings.HasSuffix(line.String(), ":") {
			line.WriteString(" ")
		} else if line.Len() > 0 {
			line.WriteString(" · ")
		}
		line.WriteString(piece)
	}
	return shorten(line.String(), maxGistLength)
}
