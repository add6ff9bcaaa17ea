package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/evidence"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/testrun"
)

// The names in the folder of --artifacts.
const (
	junitFile      = "junit.xml"
	jsonFile       = "report.json"
	htmlFile       = "report.html"
	coverFile      = "cover.out"
	rolesFile      = "minimal-roles.yaml"
	evidenceFolder = "failures"
)

// clearArtifacts removes an earlier run's files, so that nobody takes them for
// the results of a run that never reached its tests.
func clearArtifacts(dir string, checks check.Options) error {
	names := []string{junitFile, jsonFile, htmlFile}
	// Other tools write a cover.out too, and the one here may be meant for merging.
	merged := slices.ContainsFunc(checks.Cover.Merge, func(file string) bool { return sameFile(file, filepath.Join(dir, coverFile)) })
	if checks.Cover.Enabled && !merged {
		names = append(names, coverFile)
	}
	if checks.RBAC {
		names = append(names, rolesFile)
	}
	// As much as possible is removed, even after a failure.
	errs := []error{os.MkdirAll(dir, 0o777), evidence.Clear(filepath.Join(dir, evidenceFolder))}
	for _, name := range names {
		errs = append(errs, os.Remove(filepath.Join(dir, name)))
	}
	for _, err := range errs {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			const problem = "cannot use this for --artifacts: %v; name a folder that you may write to"
			return input.Errorf(input.Position{File: dir}, problem, input.Cause(err))
		}
	}
	return nil
}

func writeReports(artifacts string, outcome testrun.Outcome, run report.Run) error {
	var errs []error
	for file, results := range outcome.Reports {
		part := run
		part.Results = results
		errs = append(errs, writeChainsawReport(file, part))
	}
	if artifacts != "" {
		errs = append(errs,
			report.WriteJUnit(filepath.Join(artifacts, junitFile), run),
			report.WriteJSON(filepath.Join(artifacts, jsonFile), run))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}

// writeChainsawReport writes the file that a Chainsaw configuration or --report-format asks for.
func writeChainsawReport(file suite.ReportFile, run report.Run) error {
	write, extension := report.WriteJUnit, ".xml"
	if file.Format == "JSON" {
		write, extension = report.WriteJSON, ".json"
	}
	path := filepath.Join(file.Dir, file.Name)
	if filepath.Ext(path) == "" {
		path += extension
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return write(path, run)
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// writeFindings writes the HTML report and the files of the checks, and says where they are.
func (a *app) writeFindings(dir string, run report.Run) error {
	files := map[string]string{}
	if run.Coverage != nil {
		files[coverFile] = run.Coverage.Profile
	}
	for _, permissions := range run.Permissions {
		if permissions.Minimal != "" {
			files[rolesFile] += fmt.Sprintf("---\n# What %s used.\n%s", permissions.Subject(), permissions.Minimal)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	errs := []error{report.WriteHTML(filepath.Join(dir, htmlFile), run)}
	for name, text := range files {
		errs = append(errs, atomicfile.Publish(filepath.Join(dir, name), []byte(text)))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	for _, name := range append(slices.Sorted(maps.Keys(files)), htmlFile) {
		a.report.Emit(event.Note{Text: "wrote " + input.Display(filepath.Join(dir, name))})
	}
	return nil
}
