package command

import (
	"io"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
)

// outputReader learns what it can from the lines that a command writes.
type outputReader struct {
	json    *goTestReader
	text    *textReader
	remarks remarks
	// shown is the output as the user saw it.
	shown suite.Tail
}

func newOutputReader(places places) *outputReader {
	return &outputReader{json: newGoTestReader(places), text: newTextReader(places)}
}

// read returns the line as it is to be shown, if at all. An event of `go test -json` is shown as `go test -v` would have written it.
func (r *outputReader) read(line string) (text string, shown bool) {
	if e, isEvent := parseGoTestEvent(line); isEvent {
		r.json.record(e)
		if e.Output == "" {
			return "", false
		}
		line = strings.TrimSuffix(e.Output, "\n")
	} else {
		r.text.read(line)
	}
	r.remarks.read(line)
	_, _ = io.WriteString(&r.shown, line+"\n")
	return line, true
}

// printed is what a command's whole output says.
type printed struct {
	remarks
	// fromJSON are exact. fromText are as good as plain text allows.
	fromJSON, fromText []event.Result
	// pytestFailure and gotestsumFailure are those tools' summaries, if they count a failure.
	pytestFailure, gotestsumFailure string
	// reran says that gotestsum ran failed tests again.
	reran bool
	// recognised says that any test tool was heard from.
	recognised bool
}

func (r *outputReader) finish(interrupted bool) printed {
	marks := withoutQuotes(r.text.marks)
	return printed{
		remarks:          r.remarks,
		fromJSON:         r.json.results(interrupted),
		fromText:         r.text.results(marks, interrupted),
		pytestFailure:    failedSummary(marks, pytestResult),
		gotestsumFailure: failedSummary(marks, gotestsumResult),
		reran:            slices.ContainsFunc(marks, func(m *mark) bool { return gotestsumRuns.MatchString(m.line) }),
		recognised:       slices.ContainsFunc(marks, func(m *mark) bool { return m.kind != plainText && !m.is(binaryResult, "FAIL") }),
	}
}
