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

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/embedded/controlplane"
	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/embedded/network/egress"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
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
	settings, err := s.controlPlaneSettings(ids)
	if err != nil {
		return nil, err
	}
	plane, err := s.spawnControlPlane(ids)
	if err != nil {
		return nil, err
	}
	if err := ids.Complete(plane.process.Pid); err != nil {
		plane.kill()
		return nil, err
	}
	if s.cgroup, err = cgroup.NewLockedGroup(ids.Root()); err == nil {
		_ = os.Symlink(string(s.cgroup.Group), filepath.Join(s.Dir, control.Cgroup)) // The next cluster also removes it.
		err = s.cgroup.Adopt(plane.process.Pid)
	}
	if err == nil {
		settings.Shared.CgroupDir = string(s.cgroup.Group)
	} else {
		fmt.Fprintln(os.Stderr, "going on without memory limits:", err)
	}
	_ = plane.link.Send(settings) // a failure shows in the next Receive
	return plane, nil
}

func (s *supervisor) releaseCgroup() {
	if s.cgroup != nil {
		s.cgroup.Release()
	}
}

func (s *supervisor) controlPlaneSettings(ids userns.Mapping) (settings controlplane.Settings, err error) {
	settings = controlplane.Settings{Cluster: s.Cluster, SingleID: ids.IsSingle(), FlagFiles: map[string][]byte{}}
	settings.Shared.ImageSocket = filepath.Join(s.Dir, imageSocket)
	if settings.Shared.LayersDir, err = s.layersDir(ids); err != nil {
		return settings, fmt.Errorf("making the cache of unpacked images: %w", atomicfile.ExplainFullDisk(err, s.Cache))
	}
	for _, path := range s.Cluster.FlagFiles {
		if settings.FlagFiles[path], err = os.ReadFile(path); err != nil {
			return settings, errcode.Setting("apiServerFlags", err)
		}
	}
	return settings, cmp.Or(checkReach(s.Dir), checkReach(settings.Shared.LayersDir))
}

func (s *supervisor) spawnControlPlane(ids userns.Mapping) (*child, error) {
	executable, err := s.executableFor(ids)
	if err != nil {
		return nil, fmt.Errorf("copying this program for the cluster's users: %w", atomicfile.ExplainFullDisk(err, s.Dir))
	}
	listener, err := loopbackListener()
	if err != nil {
		return nil, fmt.Errorf("listening on 127.0.0.1: %w", err)
	}
	defer func() { _ = listener.Close() }()
	refusals, err := os.OpenFile(filepath.Join(s.Dir, control.Refusals), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = refusals.Close() }()
	files := []*os.File{listener, refusals}
	if !s.Cluster.NoEgress {
		cable, err := egress.Serve()
		if err != nil {
			return nil, fmt.Errorf("opening the way out of the cluster: %w", err)
		}
		defer func() { _ = cable.Close() }()
		files = append(files, cable)
	}
	cmd := reexec.Command(executable, reexec.ControlPlane)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		// It may not be the namespace's root yet, and would lose them at exec.
		AmbientCaps: launch.AllCapabilities(),
	}
	ids.Prepare(cmd.SysProcAttr)
	plane, err := startChild(cmd, files...)
	return plane, userns.ExplainRefusal(err)
}

// layersDir is per mapping, since unpacked files carry the machine's ids.
func (s *supervisor) layersDir(ids userns.Mapping) (string, error) {
	dir := filepath.Join(image.UnpackedDir(s.Cache), ids.Key())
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
