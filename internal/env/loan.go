package env

import (
	"context"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// loan is a folder's environment that ends with the command that started it, as a
// throwaway one does. Other commands use it like any other, and `up` makes it last.
type loan struct {
	*environment
	// owner is the claim on its ownerLock, and inUse the mark that spares its scratch folders.
	owner, inUse *os.File
	release      func()
}

// lend starts the folder's environment, unless that is up. It returns the loan
// even with an error, if the cluster runs.
func (r Runner) lend(ctx context.Context, p *project) (l *loan, err error) {
	err = r.keep(ctx, p, createTied, func(e *environment) (err error) {
		if e.client != nil {
			return nil
		}
		l = &loan{environment: e, release: func() {
			if !e.lost {
				e.warn(e.death())
			}
			e.discard(ctx)
		}}
		if l.owner, err = filelock.Try(filelock.File(filepath.Join(e.lastingDir, ownerLock))); err != nil {
			return atomicfile.ExplainFullDisk(err, r.Home.State)
		}
		if l.inUse, err = e.use(); err == nil && p.Cluster.Provider == config.Existing {
			l.release, err = e.borrow(ctx, p, l.release)
		}
		if err != nil {
			return err
		}
		return e.converge(ctx, p)
	})
	switch {
	case l == nil:
	case l.client == nil:
		l.closeClaims()
		l = nil
	default:
		l.unlocked = true
	}
	return l, err
}

// end takes the environment down, unless another command has done so or has made it last.
func (l *loan) end(ctx context.Context) {
	defer l.closeClaims()
	unlock, err := l.Home.lock(ctx, l.state.Project, l.Emit)
	if l.warn(err); err != nil {
		return
	}
	defer unlock()
	if filelock.Holds(l.owner) {
		l.release()
	} else {
		_ = l.untie() // It fails for one that was taken down.
	}
}

func (l *loan) closeClaims() {
	_, _ = l.owner.Close(), l.inUse.Close()
}

func (e *environment) isOnLoan() bool { return exists(filepath.Join(e.lastingDir, ownerLock)) }

// makeLast turns a loan into an environment that stays up.
func (e *environment) makeLast() {
	if os.Remove(filepath.Join(e.lastingDir, ownerLock)) == nil {
		e.Emit(event.Note{Text: "`seatrial test --watch` started this environment; now it stays up when that ends"})
	}
}
