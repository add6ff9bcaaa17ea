package spec

import (
	"errors"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Diagnostics are the problems in a file that do not keep Chainsaw from loading it.
// Each is an *input.Error.
type Diagnostics struct {
	// RunErrors make the test fail when it gets there, such as a missing file.
	RunErrors []error
	// Warnings may do no harm, such as a repeated key.
	Warnings []error
}

func (l *loader) warn(err error) { l.Warnings = append(l.Warnings, input.Split(err)...) }

// loadError records a mistake for which Chainsaw would refuse the file. Like the
// other recorders, it ignores nil.
func (l *loader) loadError(err error) { l.loadErrors = append(l.loadErrors, input.Split(err)...) }

// runError records a mistake that the test will run into by itself.
func (l *loader) runError(err error) {
	if l.mayNotRun {
		l.warn(err)
		return
	}
	l.RunErrors = append(l.RunErrors, input.Split(err)...)
}

// invalid records a run error that keeps the operation or test from running at all.
func (l *loader) invalid(err error) {
	l.runError(err)
	l.invalidErrors = append(l.invalidErrors, input.Split(err)...)
}

// takeInvalid removes and returns all but the first count of invalidErrors.
func (l *loader) takeInvalid(count int) error {
	err := errors.Join(l.invalidErrors[count:]...)
	l.invalidErrors = l.invalidErrors[:count]
	return err
}

// optional starts a section that a passing test may never reach. Until end is
// called, run errors are recorded as warnings.
func (l *loader) optional() (end func()) {
	before := l.mayNotRun
	l.mayNotRun = true
	return func() { l.mayNotRun = before }
}
