package host

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// probeFeatures has a child process try the kernel's features in new namespaces. It fails if those cannot be made.
func probeFeatures(ids userns.Mapping) ([]CheckResult, error) {
	if os.Geteuid() == 0 {
		ids = userns.Single() // The range for root's clusters does not map root itself.
	}
	var features []CheckResult
	if err := runProbe(ids, &features, func(int) any { return nil }); err != nil {
		return nil, err
	}
	return features, nil
}

// runProbe starts the probe in new namespaces, sends it what request returns for its process id, and waits for its answer and its end.
func runProbe(ids userns.Mapping, answer any, request func(pid int) any) error {
	cmd := reexec.Command(reexec.Self, reexec.Probe)
	cmd.Stdout, cmd.Stderr = nil, nil
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID,
		AmbientCaps: []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_DAC_OVERRIDE,
			unix.CAP_SETUID, unix.CAP_SETGID, unix.CAP_SETFCAP,
		},
	}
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
	_ = link.Send(request(cmd.Process.Pid)) // If this fails, so does Receive.
	return link.Receive(answer)
}

// FeatureResult is the result of trying a feature that kernel modules provide. failure is nil if it worked.
func FeatureResult(name, use, modules string, failure error) CheckResult {
	if failure != nil {
		const remedy = "run `sudo modprobe -a %s`, outside any container, or use --provider kind"
		return unavailable(name, "%s need it: %v; "+remedy, use, failure, modules)
	}
	return available(name, "for %s", use)
}
