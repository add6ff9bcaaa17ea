package suite

import (
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
)

// Format loads one kind of suite. Package testrun has the list of formats.
type Format interface {
	// Handles reports whether an entry of seatrial.yaml's "tests" is of this format.
	Handles(entry config.Suite) bool
	// Load reads and validates the entry's tests, and keeps those that are selected.
	Load(project *config.Config, entry config.Suite) (Suite, error)
}

// Reviewer is a Format that looks over the final selection before any cluster starts.
type Reviewer interface {
	// Review gets the suites of all formats. It emits warnings, or fails if running them is pointless.
	Review(suites []Suite, emit event.Sink) error
}

// Reporter is a Suite whose configuration can ask for a report file of its own.
type Reporter interface {
	ReportFile() ReportFile
}

// ReportFile says where and how to write a suite's results. An empty Format asks for no file.
type ReportFile struct{ Format, Dir, Name string }
