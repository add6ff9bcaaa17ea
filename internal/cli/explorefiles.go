package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mvdan.cc/sh/v3/syntax"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/explore"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// The names in the folder of explore's --artifacts, and in each finding's.
const (
	explorationJSON    = "explore.json"
	explorationPage    = "explore.html"
	explorationDetails = "explore-details.json.gz"
	findingsFolder     = "findings"
	findingPage        = "finding.html"
)

func findingDir(output, id string) string { return filepath.Join(output, findingsFolder, id) }

// checkWritable spares the user a search whose findings could not be saved.
func checkWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return unusableArtifacts(dir, err)
	}
	probe, err := os.MkdirTemp(dir, ".probe-")
	if err != nil {
		return unusableArtifacts(dir, err)
	}
	return os.Remove(probe)
}

// forgetExploration removes an earlier search's verdict, so that nobody takes it for this one's. Its findings
// stay, since each took minutes to find and another search may not find it again.
func forgetExploration(dir string) error {
	if dir == "" {
		return nil
	}
	for _, name := range []string{explorationJSON, explorationPage, explorationDetails} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// writeExploration returns the path of the page.
func writeExploration(dir string, e event.Exploration) (string, error) {
	page := filepath.Join(dir, explorationPage)
	errs := []error{os.MkdirAll(dir, 0o777)}
	for _, bug := range e.Failing() {
		folder := findingDir(dir, bug.ID)
		errs = append(errs,
			os.MkdirAll(folder, 0o777),
			atomicfile.Publish(filepath.Join(folder, explore.FindingFile), bug.Replay),
			report.WriteExplorationHTML(filepath.Join(folder, findingPage), bug.Summary,
				event.Exploration{Project: e.Project, Findings: []event.Bug{bug}}))
	}
	errs = append(errs,
		report.WriteExplorationJSON(filepath.Join(dir, explorationJSON), e),
		report.WriteExplorationDetails(filepath.Join(dir, explorationDetails), e),
		report.WriteExplorationHTML(page, report.ExplorationSummary(e), e))
	if err := errors.Join(errs...); err != nil {
		return "", fmt.Errorf("cannot write the findings: %w", err)
	}
	return page, nil
}

func replayCommand(dir, folder string) string {
	command := "seatrial explore"
	words := []string{"--replay", input.Display(folder)}
	if dir != "." {
		words = append([]string{dir}, words...)
	}
	for _, word := range words {
		quoted, _ := syntax.Quote(word, syntax.LangBash) // It fails only for a null byte, which no path has.
		command += " " + quoted
	}
	return command
}
