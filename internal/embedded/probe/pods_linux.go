package probe

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/cri/largeids"
	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/embedded/namespace"
	"github.com/seatrial/seatrial/internal/embedded/rootfs"
	"github.com/seatrial/seatrial/internal/sys/host"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// tryPod takes the steps that give a container its ids and limits. The probe has a cluster's ids and cgroup.
func tryPod(cluster cgroup.Set) (host.PodFailures, error) {
	var mounts []rootfs.Mount
	inside := cluster.MountedIn("/cgroup")
	for i, folder := range cluster.Folders() {
		mounts = append(mounts, rootfs.Mount{Target: string(inside.Folders()[i]), Source: string(folder)})
	}
	root, err := rootfs.Stage(rootfs.Mount{Type: "tmpfs"}, append(mounts, rootfs.Mount{Target: "/proc", Type: "proc"}))
	if err != nil {
		return host.PodFailures{}, err
	}
	ids := userns.Own()
	if !ids.IsSingle() {
		if err := userns.BecomeRoot(); err != nil {
			return host.PodFailures{}, err
		}
	}
	if err := root.Enter(); err != nil {
		return host.PodFailures{}, err
	}
	failures := host.PodFailures{IDs: text(tryLargeID(ids))}
	container, err := enterCgroup(inside)
	if err != nil {
		failures.Memory, failures.CPU = text(err), text(err)
		return failures, nil
	}
	failures.Memory = text(cgroup.Set{Memory: container.Memory}.Limit(cgroup.Limits{MemoryBytes: 1 << 30}))
	failures.CPU = text(cgroup.Set{CPU: container.CPU}.Limit(cgroup.Limits{CPUQuota: int64(runtime.NumCPU()) * 100000, CPUShares: 512}))
	return failures, nil
}

func text(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// tryLargeID starts a process as a user such as OpenShift assigns.
func tryLargeID(ids userns.Mapping) error {
	const large = 1000650000
	p := launch.Process{UID: large, GID: large, Groups: []int{large}, SingleID: ids.IsSingle()}
	if !p.SingleID {
		p.UserMap, p.GroupMap = ids.Renamed(map[int]int{largeids.For(ids).StandIn(large): large})
	}
	// Executing is the last step, so a program that is not found shows that all others worked.
	_, err := syscall.ForkExec("/missing", nil, &syscall.ProcAttr{Sys: p.SiblingAttributes()})
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return fmt.Errorf("starting a process as user %d: %w", large, err)
}

// enterCgroup moves the probe to a container's cgroup, and checks that a cgroup namespace shows that as the root.
func enterCgroup(cluster cgroup.Set) (cgroup.Set, error) {
	container, err := cluster.Pods().Make("probe")
	if err != nil {
		return container, err
	}
	if err := container.Add(os.Getpid()); err != nil {
		return container, err
	}
	return container, namespace.Within(nil, func() error {
		if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
			return fmt.Errorf("creating a cgroup namespace: %w", err)
		}
		own, err := os.ReadFile("/proc/thread-self/cgroup")
		if err == nil && strings.Contains(string(own), "/probe") {
			return errors.New("a cgroup namespace does not hide the path of its cgroup")
		}
		return err
	})
}
