// Package builder is the child process that runs one RUN instruction of a Dockerfile for image/runstep.
// It stacks the image's layers with overlayfs, starts the command with the runtime's launcher, and
// turns the writable layer into a tar. It is process 1 of its namespaces, so nothing outlives it.
package builder

import (
	"context"
	"errors"
	"fmt"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/cri/seccomp"
	"github.com/seatrial/seatrial/internal/embedded/rootfs"
	"github.com/seatrial/seatrial/internal/image/runstep"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

const hostname = "seatrial-builder"

// builder has the state of one step. Its working directory is the cache of unpacked images, and its paths
// are relative: the namespace's root may not be allowed through the folders above, and overlayfs' options
// cannot hold every name.
type builder struct {
	runstep.Request
	output, changes *os.File
	layers          map[v1.Hash]*os.File
	// executable is this program, which the namespace's root may be unable to open.
	executable *os.File
	scratch    *scratch
}

// Main runs the step that the parent sends, and answers with the command's exit status.
func Main(parent *reexec.Link) error {
	b := &builder{layers: map[v1.Hash]*os.File{}}
	if err := parent.Receive(&b.Request); err != nil {
		return err
	}
	b.output, b.changes = reexec.Inherited(runstep.OutputFile), reexec.Inherited(runstep.ChangesFile)
	for i, id := range b.Layers {
		b.layers[id] = reexec.Inherited(runstep.FirstLayerFile + i)
	}
	reexec.CloseStrayFiles()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_ = parent.Receive(nil)
		cancel()
		// This ends any unpacking.
		for _, layer := range b.layers {
			_ = layer.Close()
		}
	}()
	status, err := b.run(ctx)
	if atomicfile.IsFullDisk(err) {
		return fmt.Errorf("no space left on device: the disk that holds %s is full; free some, or run `seatrial cache prune`", b.Dir)
	}
	if err != nil {
		return err
	}
	return parent.Send(status)
}

func (b *builder) run(ctx context.Context) (status int, err error) {
	network, err := b.networkFiles()
	if err != nil {
		return 0, err
	}
	if err := b.enter(); err != nil {
		return 0, err
	}
	if b.scratch, err = newScratch(); err != nil {
		return 0, err
	}
	defer b.scratch.remove()
	c, err := b.prepare(ctx, network)
	if err != nil {
		return 0, err
	}
	status, err = b.launch(ctx, c.spec)
	if err != nil || status != 0 {
		return status, err
	}
	owners, err := b.unmappedOwners()
	if err != nil {
		return 0, err
	}
	changes := changes{upper: c.upper, lower: c.lower, owners: owners}
	if b.SingleID {
		changes.creator = &owner{uid: c.spec.Process.UID, gid: c.spec.Process.GID}
	}
	return 0, changes.write(b.changes)
}

// enter sets up this process's namespaces, and becomes their root.
func (b *builder) enter() (err error) {
	unix.Umask(0o022)
	if err := os.Chdir(b.Dir); errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("root's build cannot keep its files in %s, which is private to another user; "+
			"run seatrial as that user, or set SEATRIAL_HOME to another folder", b.Dir)
	} else if err != nil {
		return err
	}
	// Starting a process in a user namespace of its own takes a /proc that knows it by our number for it.
	if err := rootfs.Attach(rootfs.Mount{Target: "/proc", Type: "proc"}); err != nil {
		return userns.ExplainRefusalTo("RUN", err)
	}
	if b.executable, err = os.Open(reexec.Self); err != nil {
		return err
	}
	if err := unix.Sethostname([]byte(hostname)); err != nil {
		return err
	}
	if b.Step.NoNetwork {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("starting the loopback interface: %w", err)
		}
	}
	if b.SingleID {
		// Package managers and useradd stop if they cannot give a file away.
		return seccomp.IgnoreChown()
	}
	return userns.BecomeRoot()
}
