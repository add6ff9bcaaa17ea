package environment

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var errTakenDown = errors.New("the environment was taken down while this command used it")

// exitError says why a cluster that had started is not running. It is nil if the cluster runs, or was deleted.
func (e *Environment) exitError() error {
	if e.state.Kubeconfig == "" || e.cluster.Running() {
		return nil
	}
	return e.cluster.ExitError()
}

// withRemedy adds what to do to an exitError, for an environment whose folder stays.
func (e *Environment) withRemedy(exitErr error) error {
	if exitErr == nil || e.isThrowaway() {
		return exitErr
	}
	return fmt.Errorf("%w; `seatrial up` starts a new one, and until then its log is %s", exitErr, e.cluster.LogFile())
}

// reportExit says what became of the cluster that this command was using, if it
// has ended. It says so only once, so the caller must show the error to the user.
func (e *Environment) reportExit() error {
	if e.phase == exited || e.cluster.Running() {
		return nil
	}
	e.phase = exited
	if err := e.cluster.ExitError(); err != nil {
		return e.withRemedy(err)
	}
	return errTakenDown
}

// WhileUp runs work with a context that ends when the cluster does or hangs, and then gives
// that as the reason. Otherwise each wait would run into its timeout.
func (e *Environment) WhileUp(ctx context.Context, work func(context.Context) error) error {
	alive, end := context.WithCancel(ctx)
	defer end()
	go func() {
		e.cluster.Wait(alive)
		end()
	}()
	err := e.whileAnswering(alive, func(ctx context.Context) error {
		defer e.warnOfFullDisk(ctx, time.Now())
		return work(ctx)
	})
	if exitErr := e.reportExit(); exitErr != nil {
		return exitErr
	}
	if alive.Err() != nil && ctx.Err() == nil {
		return errTakenDown
	}
	return err
}

// unlessItFails is WhileUp for a user's own command, which goes on if the environment is
// taken down, since it may have done that itself.
func (e *Environment) unlessItFails(ctx context.Context, work func(context.Context) error) error {
	alive, end := context.WithCancel(ctx)
	defer end()
	go func() {
		e.cluster.Wait(alive)
		if alive.Err() == nil && !e.cluster.Running() && e.cluster.ExitError() != nil {
			end()
		}
	}()
	err := e.whileAnswering(alive, work)
	if e.exitError() != nil {
		return e.reportExit()
	}
	return err
}
