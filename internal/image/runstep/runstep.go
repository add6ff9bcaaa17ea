// Package runstep runs the command of a Dockerfile's RUN instruction in a container, with no engine
// and no root, and returns what it changed as a layer. The work is done by a child process,
// embedded/builder, in namespaces of its own.
package runstep

import (
	"fmt"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Runner runs steps. Any number of processes may run them at once.
type Runner struct {
	// Dir holds unpacked layers and cache mounts, in a subfolder for each mapping of user ids.
	Dir string
	// Open returns a layer as an uncompressed tar file.
	Open func(v1.Hash) (*os.File, error)
}

// Step is a command and the files that it sees.
type Step struct {
	// Layers make up the root filesystem, from the bottom up.
	Layers []v1.Hash
	Args   []string
	// Env holds NAME=value, and a later entry replaces an earlier one. PATH, HOME and this process's
	// proxy variables are added if they are absent.
	Env []string
	// Dir is the working directory, which is created if need be.
	Dir string
	// User is as in a USER instruction. Empty means root.
	User   string
	Mounts []Mount
	// NoNetwork leaves the command only a loopback interface of its own. Otherwise it has this machine's network.
	NoNetwork bool
	// Hosts are lines to add to /etc/hosts.
	Hosts []string
}

// MountType says what a Mount shows.
type MountType string

// The types of mount.
const (
	// Bind shows Source, a path in Layers. What the command writes there is thrown away.
	Bind MountType = "bind"
	// Cache shows a folder that is kept from one build to the next.
	Cache MountType = "cache"
	// Tmpfs shows an empty folder in memory.
	Tmpfs MountType = "tmpfs"
	// File shows Content as a read-only file that never reaches a disk: a secret, or a here-document.
	File MountType = "file"
)

// Mount is there while the command runs. Neither it nor its mount point is in the layer.
type Mount struct {
	Type MountType
	// Target is absolute, or relative to the working directory.
	Target   string
	ReadOnly bool

	// Layers and Source are for Bind.
	Layers []v1.Hash
	Source string
	// ID names a Cache, and Locked makes other steps that use it wait.
	ID     string
	Locked bool
	// Size limits a Tmpfs, in bytes. Zero means the kernel's default.
	Size int64
	// Content is for File.
	Content []byte
	// Mode, UID and GID are for File and Cache. Mode is as for chmod, and has no default.
	Mode     uint32
	UID, GID int
}

// ExitError means that the command ran and failed.
type ExitError struct{ Code int }

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

// Request is what the child process is sent.
type Request struct {
	Step Step
	// Dir is the subfolder of Runner.Dir for the child's user ids.
	Dir string
	// Layers are those that the child has inherited, from FirstLayerFile on.
	Layers   []v1.Hash
	SingleID bool
}

// The indexes of the files that the child process inherits.
const (
	// OutputFile takes the command's output.
	OutputFile = iota
	// ChangesFile takes the new layer.
	ChangesFile
	FirstLayerFile
)
