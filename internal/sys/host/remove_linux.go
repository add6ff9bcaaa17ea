package host

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// RemoveAll removes folders that a cluster wrote. Those that belong to the
// cluster's other users are removed from inside a user namespace with the same ids.
func RemoveAll(paths []string) error {
	var remaining []string
	for _, path := range paths {
		if err := RemoveTree(path); err != nil {
			remaining = append(remaining, path)
		}
	}
	if len(remaining) == 0 {
		return nil
	}
	return removeInUserNamespace(remaining)
}

func removeInUserNamespace(paths []string) error {
	ids := userns.Available()
	cmd := reexec.Command(reexec.Self, reexec.Remover)
	cmd.Stdout, cmd.Stderr = nil, nil
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER, AmbientCaps: []uintptr{unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER}}
	ids.Prepare(cmd.SysProcAttr)
	link, err := reexec.Start(cmd)
	if err != nil {
		return userns.ExplainRefusal(err)
	}
	defer func() { _ = cmd.Wait() }()
	defer link.Close()
	if err := ids.Complete(cmd.Process.Pid); err != nil {
		return err
	}
	if err := link.Send(paths); err != nil {
		return err
	}
	return link.Receive(nil)
}

// RemoverMain is the child process of RemoveAll. It deletes the paths that its parent sends.
func RemoverMain(parent *reexec.Link) error {
	var paths []string
	if err := parent.Receive(&paths); err != nil {
		return err
	}
	for _, path := range paths {
		if err := RemoveTree(path); err != nil {
			return err
		}
	}
	return parent.Send(nil)
}
