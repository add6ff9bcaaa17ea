package report

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// detailsFormat changes with any of the types in a file of details, which only the seatrial that wrote it is meant to read.
const detailsFormat = 1

type detailsFile[T any] struct {
	Format  int
	Details T
}

// runDetails is what the page and the checks have of a run, and report.json has not.
type runDetails struct {
	Started     time.Time
	Elapsed     time.Duration
	SetUp       []Span
	Timeline    []event.TimelineEntry
	Permissions []event.Permissions
	HasCoverage bool
}

// WriteDetails writes what a merge needs beside report.json.
func WriteDetails(path string, run Run) error {
	details := runDetails{
		Started: run.Started, Elapsed: run.Elapsed, SetUp: run.SetUp, Permissions: run.Permissions, HasCoverage: run.Coverage != nil,
	}
	if run.Timeline != nil {
		details.Timeline = run.Timeline()
	}
	return writeDetails(path, details)
}

// ReadDetails adds them to a run from ReadJSON. Its Coverage is then empty if it had one, which is in cover.out.
func ReadDetails(path string, run *Run) error {
	details, err := readDetails[runDetails](path)
	if err != nil {
		return err
	}
	run.Started, run.Elapsed, run.SetUp, run.Permissions = details.Started, details.Elapsed, details.SetUp, details.Permissions
	run.Timeline = func() []event.TimelineEntry { return details.Timeline }
	if details.HasCoverage {
		run.Coverage = &event.Coverage{}
	}
	return nil
}

// WriteExplorationDetails writes all of an exploration, for a merge.
func WriteExplorationDetails(path string, e event.Exploration) error { return writeDetails(path, e) }

// ReadExploration takes the paths of explore.json and of the details.
func ReadExploration(summary, details string) (event.Exploration, error) {
	if err := readVersioned(summary, explorationFormat, new(ExplorationFile)); err != nil {
		return event.Exploration{}, err
	}
	return readDetails[event.Exploration](details)
}

func writeDetails[T any](path string, details T) error {
	var data bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed) // The level is valid.
	if err := json.NewEncoder(compressed).Encode(detailsFile[T]{detailsFormat, details}); err != nil {
		return err
	}
	if err := compressed.Close(); err != nil {
		return err
	}
	return atomicfile.Publish(path, data.Bytes())
}

func readDetails[T any](path string) (T, error) {
	var content detailsFile[T]
	file, err := os.Open(path)
	if err != nil {
		return content.Details, unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	uncompressed, err := gzip.NewReader(file)
	if err != nil {
		return content.Details, unreadable(path, err)
	}
	err = json.NewDecoder(uncompressed).Decode(&content)
	if content.Format != 0 && content.Format != detailsFormat {
		return content.Details, otherFormat(path, content.Format, detailsFormat)
	}
	if err != nil {
		return content.Details, unreadable(path, err)
	}
	return content.Details, nil
}

// readVersioned reads the format alone first, since in another the other keys may have other types.
func readVersioned(path string, format int, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return unreadable(path, err)
	}
	var head struct{ Format int }
	if err := json.Unmarshal(data, &head); err != nil {
		return unreadable(path, err)
	}
	if head.Format != format {
		return otherFormat(path, head.Format, format)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return unreadable(path, err)
	}
	return nil
}

func unreadable(path string, err error) error {
	return input.Errorf(input.Position{File: path}, "cannot read this: %v; use the files as --artifacts wrote them", input.Cause(err))
}

func otherFormat(path string, found, known int) error {
	return input.Errorf(input.Position{File: path}, "this has the format %d, and this seatrial reads %d; use the seatrial that wrote it",
		found, known)
}
