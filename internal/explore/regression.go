package explore

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// Format loads the findings that a project keeps as tests.
type Format struct{ Filter suite.Filter }

// Handles reports whether an entry has "findings".
func (Format) Handles(entry config.Suite) bool { return entry.Findings != "" }

// Load fails for a folder with no finding, since a wrong path must not pass for success.
func (f Format) Load(settings *config.Config, entry config.Suite) (suite.Suite, error) {
	loaded := &Suite{name: entry.Name}
	var errs []error
	found := 0
	err := filepath.WalkDir(entry.Findings, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.Name() != FindingFile {
			return err
		}
		found++
		saved, err := readFinding(path)
		errs = append(errs, err)
		if err == nil && f.Filter.Selects(nil, nameOf(saved)) {
			loaded.findings = append(loaded.findings, saved)
		}
		return nil
	})
	if err != nil {
		return nil, input.Errorf(entry.At, "cannot read the findings in %s: %v%s",
			input.Display(entry.Findings), input.Cause(err), input.SuggestPath(settings.Dir, entry.Findings))
	}
	if found == 0 {
		return nil, input.Errorf(entry.At, "no tests found: %s has no %s; copy a folder findings/ID of `seatrial explore` there",
			input.Display(entry.Findings), FindingFile)
	}
	return loaded, errors.Join(errs...)
}

// nameOf returns that of a finding's folder, which users may rename.
func nameOf(saved finding) string { return filepath.Base(filepath.Dir(saved.path)) }

// Suite replays findings. It leaves the run's cluster alone, and starts its own, which has faults.
type Suite struct {
	name     string
	findings []finding
	manager  environment.Manager
	project  *project.Project
}

// UseProject takes the rendered project that the suite's clusters are to have.
func (s *Suite) UseProject(m environment.Manager, p *project.Project) { s.manager, s.project = m, p }

// Name returns the suite's name.
func (s *Suite) Name() string { return s.name }

// Tests returns one for each finding.
func (s *Suite) Tests() []suite.Test {
	var tests []suite.Test
	for _, saved := range s.findings {
		tests = append(tests, suite.Test{Name: nameOf(saved), File: input.Display(saved.path), Line: 1})
	}
	return tests
}

// Narrow keeps the findings that keep accepts.
func (s *Suite) Narrow(keep func(index int) bool) {
	index := -1
	s.findings = slices.DeleteFunc(s.findings, func(finding) bool {
		index++
		return !keep(index)
	})
}

// Run fails each finding whose bug is there.
func (s *Suite) Run(ctx context.Context, _ suite.Target, options suite.Options, emit event.Sink) []event.Result {
	pool := lab.NewPool(s.manager, s.project.WithFaults(), 1)
	defer pool.Close(ctx)
	var results []event.Result
	for repeat := range max(options.RepeatCount, 1) {
		for i, test := range s.Tests() {
			result := test.Result(s.name, repeat)
			switch {
			case ctx.Err() != nil:
				result.SkipReason = suite.Interrupted
			case options.SkipRemaining || options.FailFast != nil && *options.FailFast && event.AnyFailed(results):
				result.SkipReason = suite.FailedFast
			case !s.project.Traits().Faults:
				result.SkipReason = "a finding can be replayed only with the embedded provider"
			default:
				emit(event.TestStarted{Suite: s.name, Name: result.Name})
				result = s.replay(ctx, pool, s.findings[i], result)
			}
			emit(event.TestFinished{Result: result})
			results = append(results, result)
		}
	}
	return results
}

func (s *Suite) replay(ctx context.Context, pool *lab.Pool, saved finding, result event.Result) event.Result {
	session := &session{pool: pool, profile: saved.Profile}
	defer session.end(ctx)
	replayed, err := session.replay(ctx, s.project, saved)
	result.Elapsed, result.Verdict = time.Since(result.Started), event.Failed
	failure := event.Failure{File: result.File, Line: result.Line, Elapsed: result.Elapsed}
	switch {
	case ctx.Err() != nil:
		result.Verdict, result.SkipReason = event.Skipped, suite.Interrupted
		return result
	case err != nil:
		failure.Message = err.Error()
	case replayed.Bug != nil:
		failure.Message = replayed.Bug.Story()
	default:
		result.Verdict, result.Output = event.Passed, replayed.Remark
		return result
	}
	result.Failures = []event.Failure{failure}
	return result
}
