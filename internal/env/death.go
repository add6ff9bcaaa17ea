package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/seatrial/seatrial/internal/api/event"
)

var errTakenDown = errors.New("the environment was taken down while this command used it")

// death is why an embedded cluster that had started is not running, unless it was stopped.
func (e *environment) death() error {
	if e.embedded == nil || e.state.Kubeconfig == "" || e.embedded.Running() {
		return nil
	}
	return e.embedded.Failure()
}

// withRemedy is for a death whose environment stays as it is.
func (e *environment) withRemedy(death error) error {
	if death == nil {
		return nil
	}
	if !e.kept() {
		return death
	}
	return fmt.Errorf("%w; `seatrial up` starts a new one, and until then its log is %s", death, e.embedded.LogFile())
}

// loss says what became of an embedded cluster that this command was using. It
// says so once.
func (e *environment) loss() error {
	if e.embedded == nil || e.lost || e.embedded.Running() {
		return nil
	}
	e.lost = true
	return cmp.Or(e.withRemedy(e.embedded.Failure()), errTakenDown)
}

// whileUp cuts work short when an embedded cluster ends, and gives that as the
// reason. Otherwise each wait would run into its time limit.
func (e *environment) whileUp(ctx context.Context, work func(context.Context) error) error {
	if e.embedded == nil {
		return work(ctx)
	}
	alive, end := context.WithCancel(ctx)
	defer end()
	go func() {
		e.embedded.Wait(alive)
		end()
	}()
	err := work(alive)
	if alive.Err() != nil && ctx.Err() == nil {
		return cmp.Or(e.loss(), errTakenDown)
	}
	return cmp.Or(e.loss(), err)
}

func (r Runner) warn(problem error) {
	if problem != nil {
		r.Emit(event.Warning{Text: problem.Error()})
	}
}
