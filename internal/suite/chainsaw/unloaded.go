package chainsaw

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

const kuttlAdvice = "To run KUTTL's tests, add the suite `{run: kubectl kuttl test --report xml, junit: kuttl-report.xml}` " +
	"to seatrial.yaml, or convert them with `chainsaw migrate kuttl tests`"

// refuseKUTTL returns an error if any of the cases is a KUTTL test. It shows only the first few.
func refuseKUTTL(cases []testCase) error {
	var reasons []error
	for _, c := range cases {
		if c.KUTTL != nil {
			reasons = append(reasons, c.KUTTL)
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	advice := input.Errorf(input.Position{}, "%d of %d tests are written for KUTTL, and would not be judged rightly as Chainsaw tests. %s",
		len(reasons), len(cases), kuttlAdvice)
	reasons = distinct(reasons)
	return errors.Join(append(reasons[:min(len(reasons), maxAlikeWarnings)], advice)...)
}

// isIrrelevantStray reports whether a warning is about a test that another suite
// of the project runs, or that lies outside the paths that the user chose.
func isIrrelevantStray(warning error, project *config.Config, flags Flags) bool {
	stray, isStray := errors.AsType[*spec.StrayError](warning)
	if !isStray {
		return false
	}
	if flags.Ignore != nil && flags.Ignore(warning) {
		return true
	}
	file := config.RealPath(stray.File)
	return slices.ContainsFunc(project.Tests, func(entry config.Suite) bool {
		if !entry.Overlaps(file) {
			return false
		}
		if stray.BehindLink || config.RealPath(entry.Chainsaw) == file {
			return true
		}
		other := &Suite{entry: entry}
		return other.configure(project, flags) == nil && slices.Contains(other.configuration.TestFiles(), filepath.Base(file))
	})
}

// noTestsError also shows the files that may have been meant as tests.
func (s *Suite) noTestsError() error {
	missing := input.Errorf(s.entry.At, "no tests found in %s; a test is a file named %s, at any depth",
		input.Display(s.entry.Chainsaw), s.configuration.TestFiles()[0])
	errs := []error{missing}
	for _, warning := range s.loadWarnings {
		if stray, isStray := errors.AsType[*spec.StrayError](warning); isStray && len(errs) <= maxAlikeWarnings {
			errs = append(errs, stray.Unwrap())
		}
	}
	return errors.Join(errs...)
}
