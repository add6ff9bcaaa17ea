package spec

import (
	"errors"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Remarks are what is wrong in a file that Chainsaw would load. Each is an *input.Error.
type Remarks struct {
	// Faults make the test fail when it gets there, such as a missing file.
	Faults []error
	// Warnings need not, such as a repeated key.
	Warnings []error
}

func (l *loader) warn(err error) { l.Warnings = append(l.Warnings, input.Split(err)...) }

// fault notes what will fail by itself when it runs.
func (l *loader) fault(err error) {
	if l.mayNotRun {
		l.warn(err)
		return
	}
	l.Faults = append(l.Faults, input.Split(err)...)
}

// invalid notes a fault that leaves the operation or test with nothing that can run.
func (l *loader) invalid(err error) {
	l.fault(err)
	l.invalids = append(l.invalids, input.Split(err)...)
}

// takeInvalid returns those of invalids that were noted since there were count.
func (l *loader) takeInvalid(count int) error {
	err := errors.Join(l.invalids[count:]...)
	l.invalids = l.invalids[:count]
	return err
}

// optional marks what is loaded until the result is called as something that a passing test may never reach.
func (l *loader) optional() (end func()) {
	before := l.mayNotRun
	l.mayNotRun = true
	return func() { l.mayNotRun = before }
}
