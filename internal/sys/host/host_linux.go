package host

import (
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// CheckSystem returns what an embedded cluster needs or can do without, and whether it is there.
func CheckSystem() []CheckResult {
	ids := CheckResult{Name: "user ids", Available: true, Detail: "pods have a range of ids, so programs can switch users"}
	const oneID = "pods have one id, so images that switch users, such as nginx and PostgreSQL, fail; "
	mapping := userns.Available()
	if mapping.IsSingle() {
		ids.Available, ids.Detail = false, oneID+userns.RangeRemedy
	}
	features, err := tryFeatures(mapping)
	if _, refused := errors.AsType[*userns.HelperError](err); refused {
		ids.Available, ids.Detail = false, oneID+err.Error()+"; newuidmap and newgidmap must be setuid root, and no_new_privs must be off"
		features, err = tryFeatures(userns.Single())
	}
	namespaces := CheckResult{Name: "user namespaces", Available: true, Detail: "they can be made, and may mount /proc and /sys"}
	if err != nil {
		namespaces.Available, namespaces.Detail = false, err.Error()
	}
	limits := CheckResult{Name: "memory limits", Available: true}
	if group, err := cgroup.Delegated(); err != nil {
		limits.Available = false
		limits.Detail = "memory limits are not enforced: " + err.Error() + "; with systemd, start seatrial by `systemd-run --user --scope`"
	} else {
		limits.Detail = "enforced, beneath " + string(group)
	}
	return slices.Concat([]CheckResult{kernel(), namespaces}, features, []CheckResult{ids, limits, inotify(), openFiles(), memory()})
}

// RemoveAll removes folders that a cluster wrote. What is read-only or belongs
// to its other users goes from inside a user namespace like its own.
func RemoveAll(paths []string) error {
	paths = slices.DeleteFunc(paths, func(path string) bool { return os.RemoveAll(path) == nil })
	if len(paths) == 0 {
		return nil
	}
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
	if err := errors.Join(ids.Complete(cmd.Process.Pid), link.Send(paths)); err != nil {
		return err
	}
	return link.Receive(nil)
}
