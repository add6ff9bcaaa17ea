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
	"syscall"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// errStopped means that the cluster was asked to stop. Every other cause is a failure.
var errStopped = errors.New("stopped")

// folderLock is the lock on the cluster's folder. It stays open until the process
// exits, so that whoever waits for the lock finds the log complete.
var folderLock *os.File

type supervisor struct {
	control.Settings
	end    context.CancelCauseFunc
	images *images
	claims *claims
	// cgroup is nil if the host delegates none.
	cgroup      *cgroup.Locked
	certManager certManager
}

// Main runs a cluster until it is stopped or fails. After a failure its folder
// stays, for the sake of the log.
func Main(commandLine *reexec.Link) error {
	folderLock = reexec.Inherited(0)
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
		// A second message detaches the cluster from the command. An error means that the command is gone.
		if err := commandLine.Receive(nil); err != nil {
			end(errStopped)
		}
	}()
	if err := s.run(ctx, commandLine); !errors.Is(err, errStopped) {
		return err
	}
	if !ownsFolder(s.Dir) {
		return nil
	}
	return os.RemoveAll(s.Dir)
}

// ownsFolder is false if the folder was deleted, and so may be a later cluster's by now.
func ownsFolder(dir string) bool {
	locked, err := folderLock.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(dir)
	return err == nil && os.SameFile(locked, current)
}

func (s *supervisor) run(ctx context.Context, commandLine *reexec.Link) error {
	s.images = newImages(s.Cache)
	s.claims = &claims{dir: s.Dir, byDeployment: map[types.NamespacedName]control.HostClaim{}}
	defer s.removeNodesDir()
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
		err := s.watchControlPlane(plane, commandLine)
		if errors.Is(err, reexec.ErrGone) {
			err = fmt.Errorf("the control plane: %w", err)
		}
		s.end(err)
	}()
	<-ctx.Done()
	return context.Cause(ctx)
}

// watchControlPlane tells the command when the cluster is ready, and returns when the control plane fails.
func (s *supervisor) watchControlPlane(plane *child, commandLine *reexec.Link) error {
	var ready control.Ready
	if err := plane.link.Receive(&ready); err != nil {
		return err
	}
	s.certManager.useCluster(ready.Kubeconfig)
	s.claims.useCluster(ready.Kubeconfig)
	_ = commandLine.Send(ready) // If the command is gone, Main stops the cluster.
	return plane.link.Receive(nil)
}
