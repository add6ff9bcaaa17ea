package supervisor

import (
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
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// startControlPlane uses a range of user ids if the host grants one, and otherwise a single id.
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
	if err := s.moveToNewCgroup(plane, ids); err != nil {
		fmt.Fprintln(os.Stderr, "going on without memory and CPU limits:", err)
	} else {
		settings.Shared.Cgroup = s.cgroup.Set
	}
	_ = plane.link.Send(settings) // A failure shows in the next Receive.
	return plane, nil
}

func (s *supervisor) controlPlaneSettings(ids userns.Mapping) (controlplane.Settings, error) {
	layersDir, err := s.layersDir(ids)
	if err != nil {
		return controlplane.Settings{}, fmt.Errorf("making the cache of unpacked images: %w", atomicfile.ExplainFullDisk(err, s.Cache))
	}
	flagFiles, err := readFlagFiles(s.Cluster.FlagFiles)
	if err != nil {
		return controlplane.Settings{}, err
	}
	for _, dir := range []string{s.Dir, layersDir} {
		if err := checkAccessible(dir); err != nil {
			return controlplane.Settings{}, err
		}
	}
	nodesDir, err := s.nodesDir(ids)
	if err != nil {
		return controlplane.Settings{}, err
	}
	return controlplane.Settings{
		Cluster:   s.Cluster,
		SingleID:  ids.IsSingle(),
		FlagFiles: flagFiles,
		Shared:    noderoot.Shared{ImageSocket: filepath.Join(s.Dir, imageSocket), LayersDir: layersDir, NodesDir: nodesDir},
	}, nil
}

// readFlagFiles reads the files that the API server's flags name, which the control plane cannot see.
func readFlagFiles(paths []string) (map[string][]byte, error) {
	contents := map[string][]byte{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, errcode.Setting("apiServerFlags", err)
		}
		contents[path] = content
	}
	return contents, nil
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
		egressSocket, err := egress.Serve()
		if err != nil {
			return nil, fmt.Errorf("starting the cluster's egress gateway: %w", err)
		}
		defer func() { _ = egressSocket.Close() }()
		files = append(files, egressSocket)
	}
	cmd := reexec.Command(executable, reexec.ControlPlane)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		// The child's ids may be mapped only after its exec, which would drop all but ambient capabilities.
		AmbientCaps: launch.AllCapabilities(),
	}
	ids.Prepare(cmd.SysProcAttr)
	plane, err := startChild(cmd, files...)
	return plane, userns.ExplainRefusal(err)
}

// layersDir creates the cache of unpacked images. Each mapping of user ids has its
// own, because the files are owned by the host's ids.
func (s *supervisor) layersDir(ids userns.Mapping) (string, error) {
	dir := filepath.Join(image.UnpackedDir(s.Cache), ids.Key())
	return dir, ids.MakeDir(dir)
}

// checkAccessible refuses a folder that root can enter only by its privilege, as
// after `sudo -E`. Root does not have that privilege in the cluster's user namespace.
func checkAccessible(path string) error {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if os.Geteuid() != 0 {
		return nil
	}
	for dir := filepath.Dir(resolved); dir != "/"; dir = filepath.Dir(dir) {
		var stat unix.Stat_t
		if err := unix.Stat(dir, &stat); err == nil && !unprivilegedRootCanEnter(stat) {
			return fmt.Errorf("root's cluster cannot keep its files beneath %s, which is private to another user; "+
				"run seatrial as that user, or set SEATRIAL_HOME to another folder", dir)
		}
	}
	return nil
}

func unprivilegedRootCanEnter(dir unix.Stat_t) bool {
	asGroup := dir.Gid == 0 && dir.Mode&unix.S_IXGRP != 0
	asOther := dir.Mode&unix.S_IXOTH != 0
	return dir.Uid == 0 || asGroup || asOther
}

// executableFor returns this program, or a copy when the namespace's root is
// another user who may not run it.
func (s *supervisor) executableFor(ids userns.Mapping) (string, error) {
	const readAndExecute = 0o005
	info, err := os.Stat(reexec.Self)
	if err != nil {
		return "", err
	}
	uid, _ := ids.Root()
	if uid == os.Geteuid() || info.Mode()&readAndExecute == readAndExecute {
		return reexec.Self, nil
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
	if _, err := io.Copy(duplicate, original); err != nil {
		return "", errors.Join(err, duplicate.Close())
	}
	return duplicate.Name(), errors.Join(duplicate.Chmod(0o755), duplicate.Close())
}

func loopbackListener() (*os.File, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer func() { _ = listener.Close() }()
	return listener.File()
}
