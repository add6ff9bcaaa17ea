// Package launch is the short-lived process that becomes a container. Some
// steps, such as mounting /proc, can be taken only from inside the container's
// namespaces, between fork and exec, where Go runs no code of ours. So the
// runtime executes this binary there, and this package takes over.
//
// It takes over in init, before Kubernetes' packages are initialised, which
// would cost each container a large part of a second. Go initialises a package
// as soon as its imports allow, so keep those to the few that are here now.
package launch

import (
	"syscall"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
)

// Name is the launcher's argv[0].
const Name = "seatrial:launch"

// The launcher reads its Spec from SocketFD. It answers with a terminal's
// master, if it made one, then with the text of an error or, on success, nothing.
const (
	SocketFD         = 3
	MountNamespaceFD = 4
)

// Task is what the launcher is started for.
type Task string

// The tasks.
const (
	// Start builds Spec.Filesystem and executes Spec.Process in it.
	Start Task = "start"
	// Exec executes Spec.Process in the mount namespace at MountNamespaceFD.
	Exec Task = "exec"
	// Pause is process 1 of a pod whose containers share their processes.
	Pause Task = "pause"
	// MountProc mounts its PID namespace's /proc on Spec.ProcDir.
	MountProc Task = "mount-proc"
)

// Spec is the launcher's input.
type Spec struct {
	Task       Task
	Filesystem Filesystem
	Process    Process
	ProcDir    string
}

// Filesystem is a container's view of files.
type Filesystem struct {
	Root          string
	Mounts        []rootfs.Mount
	ReadOnly      bool
	ReadOnlyPaths []string
	MaskedPaths   []string
}

// Process is a command and the privileges that it runs with.
type Process struct {
	Args     []string
	Env      [][]byte // values need not be UTF-8, which JSON strings must be
	Dir      string
	Terminal bool

	UID, GID int
	Groups   []int
	// SingleID says that the cluster has one user id. Another UID or GID is
	// then shown through a nested user namespace, and Groups is ignored.
	SingleID bool
	// These map a nested user namespace, if the pod has ids that a cluster with a range of ids lacks.
	UserMap, GroupMap []syscall.SysProcIDMap

	Capabilities    uint64
	NoNewPrivileges bool
	Seccomp         bool
}

// Nested reports whether the process needs a user namespace of its own.
func (p Process) Nested() bool {
	return len(p.UserMap) > 0 || p.SingleID && (p.UID != 0 || p.GID != 0)
}
