package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/reexec"
	"github.com/seatrial/seatrial/internal/role/controlplane"
	"github.com/seatrial/seatrial/internal/role/node/launch"
	"github.com/seatrial/seatrial/internal/role/userns"
)

func (s *supervisor) startControlPlane() (*child, error) {
	ids := userns.Available()
	plane, err := s.startControlPlaneWith(ids)
	if _, refused := errors.AsType[*userns.HelperError](err); refused {
		fmt.Fprintln(os.Stderr, "going on with one user id:", err)
		return s.startControlPlaneWith(userns.Single())
	}
	return plane, err
}

func (s *supervisor) startControlPlaneWith(ids userns.Mapping) (*child, error) {
	layers, err := s.layersDir(ids)
	if err != nil {
		return nil, fmt.Errorf("making the cache of unpacked images: %w", err)
	}
	if err := cmp.Or(checkReach(s.Dir), checkReach(layers)); err != nil {
		return nil, err
	}
	executable, err := s.executableFor(ids)
	if err != nil {
		return nil, fmt.Errorf("copying this program for the cluster's users: %w", err)
	}
	listener, err := loopbackListener()
	if err != nil {
		return nil, fmt.Errorf("listening on 127.0.0.1: %w", err)
	}
	defer func() { _ = listener.Close() }()

	cmd := reexec.Command(executable, reexec.ControlPlane)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		// It may not be the namespace's root yet, and would lose them at exec.
		AmbientCaps: launch.AllCapabilities(),
	}
	ids.Prepare(cmd.SysProcAttr)
	plane, err := startChild(cmd, listener)
	if err != nil {
		return nil, userns.ExplainRefusal(err)
	}
	if err := ids.Complete(plane.process.Pid); err != nil {
		plane.kill()
		return nil, err
	}
	// A failure shows in the next Receive.
	_ = plane.link.Send(controlplane.Settings{
		Nodes: s.Nodes, LayersDir: layers, ImageSocket: filepath.Join(s.Dir, imageSocket), SingleID: ids.IsSingle(),
	})
	return plane, nil
}

// layersDir is per mapping, since unpacked files carry the machine's ids.
func (s *supervisor) layersDir(ids userns.Mapping) (string, error) {
	dir := filepath.Join(s.Cache, "layers", "v1", ids.Key())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	uid, gid := ids.Root()
	return dir, os.Chown(dir, uid, gid)
}

// checkReach refuses a folder that root can reach only by its privilege, as
// after `sudo -E`. That privilege does not follow it into the namespace.
func checkReach(path string) error {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	for dir := filepath.Dir(resolved); dir != "/"; dir = filepath.Dir(dir) {
		var stat unix.Stat_t
		if unix.Stat(dir, &stat) == nil && stat.Uid != 0 && stat.Mode&unix.S_IXOTH == 0 && (stat.Gid != 0 || stat.Mode&unix.S_IXGRP == 0) {
			return fmt.Errorf("root's cluster cannot keep its files beneath %s, which is private to another user; run seatrial as that user, or set SEATRIAL_HOME to another folder", dir)
		}
	}
	return nil
}

// executableFor returns this program, or a copy when the namespace's root is
// another user who may not run it.
func (s *supervisor) executableFor(ids userns.Mapping) (string, error) {
	const readAndExecute = 0o005
	info, err := os.Stat(reexec.Self)
	if uid, _ := ids.Root(); err != nil || uid == os.Geteuid() || info.Mode()&readAndExecute == readAndExecute {
		return reexec.Self, err
	}
	original, err := os.Open(reexec.Self)
	if err != nil {
		return "", err
	}
	defer func() { _ = original.Close() }()
	duplicate, err := os.Create(filepath.Join(s.Dir, "seatrial"))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(duplicate, original)
	return duplicate.Name(), errors.Join(err, duplicate.Chmod(0o755), duplicate.Close())
}

func loopbackListener() (*os.File, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer func() { _ = listener.Close() }()
	return listener.File()
}
