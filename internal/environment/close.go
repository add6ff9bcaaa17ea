package environment

import (
	"context"
	"fmt"
	"os"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/state"
)

// Close ends this command's use of the environment, as its Lifetime says. It does its work
// even if ctx has ended. A failure to delete is only a warning, so that it cannot hide the
// command's result; Close fails only if an environment that is to stay up cannot.
func (e *Environment) Close(ctx context.Context) error {
	defer e.release()
	switch {
	case e.joined:
		if e.lifetime.runsTests() {
			e.manager.warn(e.reportExit())
		}
	case e.owner != nil:
		e.closeOwned(context.WithoutCancel(ctx))
	case e.staysUp(ctx):
		return e.detach()
	case e.phase != exited:
		e.discard(ctx)
	}
	return nil
}

// staysUp reports whether Close will leave running an environment that this command has created.
func (e *Environment) staysUp(ctx context.Context) bool {
	switch {
	case e.joined, e.owner != nil, e.lifetime == AttachedOnce:
		return false
	case e.phase == notStarted, e.phase == exited:
		return false
	}
	// Only a child process is quick enough to start again after an interrupt.
	return ctx.Err() == nil || !e.isChildProcess()
}

func (e *Environment) closeOwned(ctx context.Context) {
	if e.lock == nil && !e.isThrowaway() {
		lock, err := e.manager.lock(ctx, e.state.Project)
		if err != nil {
			e.manager.warn(err)
			return
		}
		e.lock = lock
	}
	if !e.isThrowaway() && !e.owner.StillOwns() {
		// Another command has made it persistent, or has taken it down, in which case this fails.
		_ = e.detach()
		return
	}
	if e.uninstallOnClose {
		// A second interrupt ends the process, and `seatrial uninstall` can go on from there.
		if _, err := e.uninstall(ctx, nil, nil); err != nil {
			e.Emit(event.Warning{Text: fmt.Sprintf("%v\n`seatrial uninstall` removes the rest", err)})
		}
	}
	switch {
	case e.phase == notStarted, e.phase == exited:
	case e.isThrowaway():
		e.manager.warn(e.reportExit())
	default:
		// No remedy is given, since the log that it would point to is about to go.
		e.manager.warn(e.exitError())
	}
	e.discard(ctx)
}

// release lets go of every lock that Open took.
func (e *Environment) release() {
	e.unlock()
	if e.owner != nil {
		e.owner.Release()
	}
	if e.releaseInUse != nil {
		e.releaseInUse()
	}
	if e.releaseRunning != nil {
		e.releaseRunning()
	}
}

func (e *Environment) unlock() {
	if e.lock != nil {
		e.lock.Unlock()
		e.lock = nil
	}
}

// detach lets the processes that this one has started outlive it.
func (e *Environment) detach() error {
	child, ok := e.cluster.(cluster.ChildProcess)
	if !ok || e.phase == notStarted {
		return nil
	}
	e.forwarder.Detach()
	e.hostCommands.Detach()
	return child.Detach()
}

// delete removes the environment. If its cluster cannot be deleted, its folder stays for another try.
func (e *Environment) delete(ctx context.Context) error {
	for _, kind := range daemon.Kinds() {
		process := daemon.Process{Kind: kind, Settings: daemon.Settings{Dir: e.dirAlias}}
		_ = process.Stop(ctx) // It also exits when its folder goes.
	}
	if err := e.deleteCluster(); err != nil {
		return err
	}
	return os.RemoveAll(e.dir)
}

func (e *Environment) deleteCluster() error {
	switch {
	case e.isChildProcess() && e.phase == notStarted:
		// There may be leftovers, but no cluster that the user would recognise.
		return e.cluster.Delete()
	case e.traits.Preexisting:
		return nil
	case !e.isChildProcess() && !state.IsSaved(e.dir):
		// The state is saved before Create is called.
		return nil
	}
	return e.manager.Emit.Step("stop cluster", func() (string, error) { return "", e.cluster.Delete() })
}

// discard deletes an environment whose failure to stop must not hide the command's result.
func (e *Environment) discard(ctx context.Context) {
	e.manager.warn(e.delete(context.WithoutCancel(ctx)))
	e.manager.Home.CleanCache() // A build or a node may have been cut short.
}
