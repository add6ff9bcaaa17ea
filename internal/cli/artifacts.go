package cli

import (
	"cmp"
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
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/testrun"
)

// What --artifacts gets.
const (
	junitFile      = "junit.xml"
	jsonFile       = "report.json"
	htmlFile       = "report.html"
	coverFile      = "cover.out"
	rolesFile      = "minimal-roles.yaml"
	evidenceFolder = "failures"
)

// clearArtifacts removes an earlier run's, so that they cannot stand in for a
// run that never reached its tests.
func clearArtifacts(dir string, checks check.Options) error {
	errs := []error{os.MkdirAll(dir, 0o777), evidence.Clear(filepath.Join(dir, evidenceFolder))}
	// Other tools write a cover.out too, and the one here may be meant for merging.
	merged := slices.ContainsFunc(checks.Cover.Merge, func(file string) bool { return sameFile(file, filepath.Join(dir, coverFile)) })
	for name, ours := range map[string]bool{junitFile: true, jsonFile: true, htmlFile: true, coverFile: checks.Cover.Enabled && !merged, rolesFile: checks.RBAC} {
		if ours {
			errs = append(errs, os.Remove(filepath.Join(dir, name)))
		}
	}
	for _, err := range errs {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return input.Errorf(input.Position{File: dir}, "cannot use this for --artifacts: %v; name a folder that you may write to", input.Cause(err))
		}
	}
	return nil
}

func writeReports(artifacts string, outcome testrun.Outcome, run report.Run) error {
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
		part := run
		part.Results = results
		errs = append(errs, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), write(path, part)))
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

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// writeInsight writes the page and what the checks made, and says where.
func (a *app) writeInsight(dir string, run report.Run) error {
	files := map[string]string{}
	if run.Coverage != nil {
		files[coverFile] = run.Coverage.Profile
	}
	for _, rights := range run.Permissions {
		if rights.Minimal != "" {
			files[rolesFile] += fmt.Sprintf("---\n# What %s used.\n%s", rights.Subject(), rights.Minimal)
		}
	}
	err := cmp.Or(os.MkdirAll(dir, 0o777), report.WriteHTML(filepath.Join(dir, htmlFile), run))
	for name, text := range files {
		err = cmp.Or(err, atomicfile.Publish(filepath.Join(dir, name), []byte(text)))
	}
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	for _, name := range append(slices.Sorted(maps.Keys(files)), htmlFile) {
		a.report.Emit(event.Note{Text: "wrote " + input.Display(filepath.Join(dir, name))})
	}
	return nil
}
