package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/env"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/insight/evidence"
	"github.com/seatrial/seatrial/internal/report"
)

// What --artifacts gets.
const (
	junitFile      = "junit.xml"
	jsonFile       = "report.json"
	evidenceFolder = "failures"
)

// clearArtifacts removes an earlier run's, so that they cannot stand in for a
// run that never reached its tests.
func clearArtifacts(dir string) error {
	for _, err := range []error{
		os.MkdirAll(dir, 0o777), os.Remove(filepath.Join(dir, junitFile)), os.Remove(filepath.Join(dir, jsonFile)),
		evidence.Clear(filepath.Join(dir, evidenceFolder)),
	} {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return input.Errorf(input.Position{File: dir}, "cannot use this for --artifacts: %v; name a folder that you may write to", input.Cause(err))
		}
	}
	return nil
}

func writeReports(artifacts string, outcome env.Outcome, warnings []event.Warning) error {
	var errs []error
	for file, results := range outcome.Reports {
		write, extension := report.WriteJUnit, ".xml"
		if file.Format == "JSON" {
			write, extension = report.WriteJSON, ".json"
		}
		path := filepath.Join(file.Dir, file.Name)
		if filepath.Ext(path) == "" {
			path += extension
		}
		errs = append(errs, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), write(path, results, warnings)))
	}
	if artifacts != "" {
		errs = append(errs,
			report.WriteJUnit(filepath.Join(artifacts, junitFile), outcome.Results, warnings),
			report.WriteJSON(filepath.Join(artifacts, jsonFile), outcome.Results, warnings))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}
