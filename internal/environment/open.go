package environment

import (
	"context"
	"errors"
	"fmt"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/state"
)

// Lifetime says what Open does for a project whose environment is not up, and so
// what Close does later. Except with Separate, an environment that was up is joined, and stays up.
type Lifetime int

const (
	// Persistent creates the folder's environment, which stays up until `seatrial down`.
	Persistent Lifetime = iota
	// Throwaway creates an environment that other commands cannot see, and Close deletes it.
	Throwaway
	// Session creates the folder's environment, which other commands can use meanwhile.
	// Close deletes it, unless `seatrial up` has made it persistent.
	Session
	// Attached is Persistent for a cluster that exists already. Open fails if it would have to create one.
	Attached
	// AttachedOnce is Attached, but Close forgets the cluster again.
	AttachedOnce
	// Separate is Throwaway, but never joins an environment that is up.
	Separate
)

// handle is what Open gives a command, and Close takes back.
type handle struct {
	lifetime Lifetime
	// joined says that the environment was up before Open.
	joined bool
	// lock is nil while other commands may change the environment.
	lock *state.Lock
	// owner is set if the environment is to end with this command.
	owner *state.Owner
	// releaseInUse is set while this command may have scratch folders in the folder's environment.
	releaseInUse func()
	// releaseRunning is set while other commands must leave this one's install on a preexisting cluster.
	releaseRunning func()
	// uninstallOnClose leaves a preexisting cluster as it was found.
	uninstallOnClose bool
}

// Open returns the project's environment. It does not start a cluster or install
// anything: Converge does. The caller must Close the environment, even if Converge fails.
//
// Other commands on the same folder wait until Close. With the lifetimes Throwaway
// and Session, which are for running tests, they wait only until Converge returns.
func (m Manager) Open(ctx context.Context, p *project.Project, lifetime Lifetime) (*Environment, error) {
	m.cleanUp(ctx)
	e, err := m.joinOrCreate(ctx, p, lifetime)
	if err != nil {
		return nil, err
	}
	e.lifetime = lifetime
	if err := e.prepareForTests(ctx, p); err != nil {
		return nil, errors.Join(err, e.Close(ctx))
	}
	return e, nil
}

func (m Manager) joinOrCreate(ctx context.Context, p *project.Project, lifetime Lifetime) (*Environment, error) {
	if lifetime == Separate {
		return m.createThrowaway(ctx, p)
	}
	if lifetime != Throwaway {
		return m.openLocked(ctx, p, lifetime)
	}
	if state.Exists(m.Home.EnvironmentDir(p.Dir)) {
		e, err := m.openLocked(ctx, p, lifetime)
		if e != nil || err != nil {
			return e, err
		}
	}
	return m.createThrowaway(ctx, p)
}

// openLocked returns the folder's environment with its lock held. For a Throwaway that is not up, it returns nil.
func (m Manager) openLocked(ctx context.Context, p *project.Project, lifetime Lifetime) (*Environment, error) {
	lock, err := m.lock(ctx, p.Dir)
	if err != nil {
		return nil, err
	}
	e, err := m.findUp(p.Dir)
	switch {
	case err != nil:
	case e != nil:
		e.joined = true
	case lifetime == Throwaway:
		m.leavePrevious(ctx, p)
	default:
		e, err = m.replacePrevious(ctx, p, lifetime)
	}
	if e == nil {
		lock.Unlock()
		return nil, err
	}
	e.lock = lock
	return e, nil
}

// leavePrevious deals with what is left of the folder's environment when a command does
// not need the folder. An environment whose cluster died stays, for the sake of its log.
func (m Manager) leavePrevious(ctx context.Context, p *project.Project) {
	previous, _ := m.find(p.Dir)
	if err := previous.exitError(); err != nil {
		m.warn(previous.withRemedy(err))
		return
	}
	if previous.isChildProcess() {
		previous.discard(ctx)
	}
}

// replacePrevious creates the folder's environment. An earlier one may have died, or been killed as it started.
func (m Manager) replacePrevious(ctx context.Context, p *project.Project, lifetime Lifetime) (*Environment, error) {
	previous, _ := m.find(p.Dir)
	exitErr := previous.exitError()
	if (lifetime == Attached || lifetime == AttachedOnce) && !p.Traits().Preexisting {
		if exitErr != nil {
			return nil, previous.withRemedy(exitErr)
		}
		return nil, fmt.Errorf("no environment is up for %s; run `seatrial up`, or `seatrial up --no-install` for the cluster alone", p.Dir)
	}
	if exitErr != nil {
		m.warn(fmt.Errorf("%w; starting anew", exitErr))
	}
	if err := previous.delete(ctx); err != nil {
		return nil, err
	}
	if err := state.MakeDir(previous.dir); err != nil {
		return nil, err
	}
	e := m.newEnvironmentFor(previous.dir, p)
	if lifetime != Session {
		return e, nil
	}
	owner, err := m.Home.Own(e.dir)
	if err != nil {
		e.discard(ctx)
		return nil, err
	}
	e.owner = owner
	return e, nil
}

func (m Manager) createThrowaway(ctx context.Context, p *project.Project) (*Environment, error) {
	owner, err := m.Home.NewThrowaway(ctx)
	if err != nil {
		return nil, err
	}
	e := m.newEnvironmentFor(owner.Dir(), p)
	e.owner = owner
	return e, nil
}

func (l Lifetime) runsTests() bool { return l == Throwaway || l == Session || l == Separate }

// prepareForTests does the rest of Open for the lifetimes that run tests.
func (e *Environment) prepareForTests(ctx context.Context, p *project.Project) error {
	if !e.lifetime.runsTests() {
		return nil
	}
	if e.joined {
		e.Emit(event.Note{Text: "using the environment that is up, with Kubernetes " + e.state.Kubernetes})
	}
	if !e.isThrowaway() {
		release, err := e.manager.Home.MarkInUse(e.dirAlias)
		if err != nil {
			return err
		}
		e.releaseInUse = release
	}
	if e.joined || !e.traits.Preexisting {
		return nil
	}
	return e.prepareToUninstall(ctx, p)
}

// prepareToUninstall sees to it that what was installed on the user's cluster before this command stays after it.
func (e *Environment) prepareToUninstall(ctx context.Context, p *project.Project) error {
	if err := e.start(ctx, p); err != nil {
		return err
	}
	installer, err := e.installer(p.Config)
	if err != nil {
		return err
	}
	installed, err := installer.Installed(ctx)
	if err != nil {
		return err
	}
	e.uninstallOnClose = !installed
	if e.isThrowaway() {
		e.releaseRunning, err = installer.MarkRunning(ctx)
	}
	return err
}

// Reusable reports whether a Session can converge the environment to p once more.
// If not, it tells the user why, and the caller closes the environment and opens another.
func (e *Environment) Reusable(p *project.Project) bool {
	switch {
	case !e.EndsOnClose():
		return false
	case !e.isUp():
		e.Emit(event.Note{Text: "the cluster has stopped; starting another"})
		return false
	case e.checkCluster(p) != nil:
		e.Emit(event.Note{Text: `"cluster" has changed; starting another`})
		return false
	}
	return true
}

// Joined reports whether the environment was up before Open.
func (e *Environment) Joined() bool { return e.joined }

// EndsOnClose reports whether this command has started a cluster that Close will delete.
func (e *Environment) EndsOnClose() bool {
	return e.phase != notStarted && e.owner != nil && e.owner.StillOwns()
}
