package host

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// tryFeatures fails if there are no such namespaces to be had.
func tryFeatures(ids userns.Mapping) (features []CheckResult, err error) {
	if os.Geteuid() == 0 {
		ids = userns.Single() // The range of root's clusters leaves root itself out.
	}
	cmd := reexec.Command(reexec.Self, reexec.Probe)
	cmd.Stdout, cmd.Stderr = nil, nil
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID,
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_DAC_OVERRIDE},
	}
	ids.Prepare(cmd.SysProcAttr)
	link, err := reexec.Start(cmd)
	if err != nil {
		return nil, userns.ExplainRefusal(err)
	}
	defer func() { _ = cmd.Wait() }()
	defer link.Close()
	if err := ids.Complete(cmd.Process.Pid); err != nil {
		return nil, err
	}
	_ = link.Send(nil) // Receive fails too
	err = link.Receive(&features)
	return features, err
}

// FeatureResult describes the outcome of trying something that the kernel's modules provide.
func FeatureResult(name, use, modules string, failure error) CheckResult {
	if failure == nil {
		return CheckResult{Name: name, Available: true, Detail: "for " + use}
	}
	return CheckResult{Name: name, Detail: fmt.Sprintf("%s need it: %v; run `sudo modprobe -a %s`, outside any container, or use --provider kind", use, failure, modules)}
}
