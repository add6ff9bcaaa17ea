//go:build !linux

package runstep

import (
	"context"
	"errors"
	"io"
)

// SingleIDWarning is empty, since no command runs here.
const SingleIDWarning = ""

// SingleID is false, since no command runs here.
func SingleID() bool { return false }

// Run fails, because containers need Linux.
func (Runner) Run(context.Context, Step, io.Writer, io.Writer) error {
	return errors.New("seatrial's own builder runs RUN only on Linux; start Docker or podman")
}
