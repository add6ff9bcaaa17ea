package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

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
	detailsFile    = "details.json.gz"
	coverFile      = "cover.out"
	rolesFile      = "minimal-roles.yaml"
	evidenceFolder = "failures"
)

// verdictFiles are those that say whether the run passed.
func verdictFiles() []string { return []string{junitFile, jsonFile, htmlFile, detailsFile} }

// clearArtifacts removes an earlier run's files, so that nobody takes them for
// the results of a run that was refused or killed.
func clearArtifacts(dir string, checks check.Options) error {
	names := verdictFiles()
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
			return unusableArtifacts(dir, err)
		}
	}
	return nil
}

func unusableArtifacts(dir string, err error) error {
	const problem = "cannot use this for --artifacts: %v; name a folder that you may write to"
	return input.Errorf(input.Position{File: dir}, problem, input.Cause(err))
}

func writeReports(artifacts string, outcome testrun.Outcome, run report.Run) error {
	var errs []error
	for file, results := range outcome.Reports {
		errs = append(errs, writeChainsawReport(file, run.Of(results)))
	}
	if artifacts != "" {
		errs = append(errs,
			report.WriteJUnit(filepath.Join(artifacts, junitFile), run),
			report.WriteJSON(filepath.Join(artifacts, jsonFile), run),
			report.WriteDetails(filepath.Join(artifacts, detailsFile), run))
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

// writeFindings writes the HTML report and the files of the checks, and returns their paths.
func writeFindings(dir string, run report.Run) ([]string, error) {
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
		return nil, fmt.Errorf("cannot write the report: %w", err)
	}
	var paths []string
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(files)) {
		paths = append(paths, filepath.Join(dir, name))
		errs = append(errs, atomicfile.Publish(filepath.Join(dir, name), []byte(files[name])))
	}
	page := filepath.Join(dir, htmlFile)
	if err := errors.Join(append(errs, report.WriteHTML(page, run))...); err != nil {
		return nil, fmt.Errorf("cannot write the report: %w", err)
	}
	return append(paths, page), nil
}
