package host

import (
	"cmp"
	"os"

	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// PodTrial asks the probe to take the steps that give a container its ids and limits, instead of trying the kernel's features.
type PodTrial struct{ Cgroup cgroup.Set }

// PodFailures is the answer to a PodTrial. A field is empty if that part worked.
type PodFailures struct{ IDs, Memory, CPU string }

// probePod gives a child process what a cluster gets, and has it do what a container does.
func probePod(ids userns.Mapping) PodFailures {
	var trial PodTrial
	var failures, refused PodFailures
	var group *cgroup.Locked
	err := runProbe(ids, &failures, func(pid int) any {
		var err error
		if group, err = cgroup.NewLocked(pid, true); err == nil {
			uid, gid := ids.Root()
			err = group.Adopt(pid, uid, gid)
		}
		if err != nil {
			refused.Memory = err.Error() + "; " + delegationRemedy()
			refused.CPU = "they need the same cgroup as memory limits"
			return trial
		}
		if trial.Cgroup = group.Set; group.CPU == "" {
			refused.CPU = "the cpu controller is not delegated to this user; with systemd, add it to Delegate= in user@.service"
		}
		return trial
	})
	if group != nil {
		group.Release()
	}
	if err != nil {
		failures = PodFailures{IDs: err.Error(), Memory: err.Error(), CPU: err.Error()}
	}
	return PodFailures{IDs: failures.IDs, Memory: cmp.Or(refused.Memory, failures.Memory), CPU: cmp.Or(refused.CPU, failures.CPU)}
}

func delegationRemedy() string {
	command := "systemd-run --user --scope -p Delegate=yes"
	if os.Geteuid() == 0 {
		command = "systemd-run --scope -p Delegate=yes"
	}
	return "with systemd, give seatrial's unit Delegate=yes, or start it by `" + command + "`"
}

func podResults(failures PodFailures) []CheckResult {
	result := func(name, failure, works, consequence string) CheckResult {
		if failure != "" {
			return unavailable(name, "%s: %s", consequence, failure)
		}
		return available(name, "%s", works)
	}
	return []CheckResult{
		result("large user ids", failures.IDs, "pods can run as any user, such as OpenShift assigns", "pods that ask for one do not start"),
		result("memory limits", failures.Memory, "enforced, and containers see their own cgroup", "not enforced"),
		result("CPU limits", failures.CPU, "enforced", "not enforced"),
	}
}
