// Package supervisor is the one process of an embedded cluster that stays in
// the user's namespaces. It starts the others, feeds them images, and takes the
// command line's requests.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// errStopped is the one end of a cluster that is not a failure.
var errStopped = errors.New("stopped")

// folderClaim must stay open until the process exits, after its last words in the log.
var folderClaim *os.File //nolint:unused // Being reachable is what keeps it open.

type supervisor struct {
	control.Settings
	end      context.CancelCauseFunc
	store    *image.Store
	feed     *imagefeed.Feed
	imagesMu sync.Mutex
	own      control.Images
	lent     image.Set
	stubs    config.Stubs
	// cgroup is nil where the machine delegates none.
	cgroup      *cgroup.LockedGroup
	certManager certManager
}

// Main runs a cluster until it is stopped or fails. After a failure its folder
// stays, for the sake of the log.
func Main(commandLine *reexec.Link) error {
	folderClaim = reexec.Inherited(0)
	reexec.CloseStrayFiles()
	ctx, end := context.WithCancelCause(context.Background())
	defer end(nil)
	s := &supervisor{end: end}
	if err := commandLine.Receive(&s.Settings); err != nil {
		return err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		<-signals
		end(errStopped)
	}()
	go func() {
		if kept := commandLine.Receive(nil) == nil; !kept {
			end(errStopped)
		}
	}()
	if err := s.run(ctx, commandLine); !errors.Is(err, errStopped) {
		return err
	}
	return os.RemoveAll(s.Dir)
}

func (s *supervisor) run(ctx context.Context, commandLine *reexec.Link) error {
	s.store = image.OpenStore(s.Cache)
	s.feed = imagefeed.New(s.store)
	defer s.releaseCgroup()
	if err := s.serve(ctx); err != nil {
		return err
	}
	plane, err := s.startControlPlane()
	if err != nil {
		return err
	}
	defer plane.kill()
	defer s.certManager.stop()
	go func() {
		var ready control.Ready
		err := plane.link.Receive(&ready)
		if err == nil {
			s.certManager.useCluster(ready.Kubeconfig)
			_ = commandLine.Send(ready) // if it is gone, Main ends the cluster
			err = plane.link.Receive(nil)
		}
		if errors.Is(err, reexec.ErrGone) {
			err = fmt.Errorf("the control plane: %w", err)
		}
		s.end(err)
	}()
	<-ctx.Done()
	return context.Cause(ctx)
}
