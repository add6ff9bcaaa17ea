package chainsaw

import (
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

// Format loads the `chainsaw:` entries of seatrial.yaml.
type Format struct{ Flags Flags }

var (
	_ suite.Format   = Format{}
	_ suite.Reviewer = Format{}
	_ suite.Reporter = (*Suite)(nil)
)

// Handles reports whether the entry names a folder of Chainsaw tests.
func (Format) Handles(entry config.Suite) bool { return entry.Chainsaw != "" }

// Load fails for a folder with no test, since a wrong path must not pass for success.
func (f Format) Load(project *config.Config, entry config.Suite) (suite.Suite, error) {
	loaded, err := Load(project, entry, f.Flags)
	if err != nil {
		return nil, err
	}
	if loaded.found == 0 {
		return nil, loaded.noTestsError()
	}
	return loaded, nil
}

// Review emits the warnings and run errors of the selected Chainsaw tests.
func (f Format) Review(suites []suite.Suite, emit event.Sink) error {
	return Review(suites, emit, f.Flags.AllWarnings)
}

// ReportFile returns the report that the suite's configuration or the flags ask for.
func (s *Suite) ReportFile() suite.ReportFile { return suite.ReportFile(s.configuration.Report) }
