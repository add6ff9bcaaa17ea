package cri

import (
	"fmt"
	"maps"
	"path"
	"slices"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

const cgroupMountPoint = "/sys/fs/cgroup"

// makeCgroup gives the container a cgroup, if the cluster has one to put it in.
func (s *service) makeCgroup(c *container) error {
	var err error
	if c.cgroup, err = s.Cgroup.Pods().Make(c.id); err != nil {
		return fmt.Errorf("making the container's cgroup: %w", err)
	}
	return c.limit(c.config.GetLinux().GetResources())
}

func (c *container) limit(resources *cri.LinuxContainerResources) error {
	return c.cgroup.Limit(cgroup.Limits{
		MemoryBytes: resources.GetMemoryLimitInBytes(),
		CPUQuota:    resources.GetCpuQuota(),
		CPUPeriod:   resources.GetCpuPeriod(),
		CPUShares:   resources.GetCpuShares(),
	})
}

func (c *container) joinCgroup(pid int) error { return c.cgroup.Add(pid) }

// cgroupMounts shows the limits where language runtimes look for them. The container's
// cgroup is the root of its cgroup namespace, so /proc/self/cgroup leads to these mounts.
func (c *container) cgroupMounts() []rootfs.Mount {
	if c.cgroup.IsZero() {
		return nil
	}
	if c.cgroup.Memory.Unified() {
		return []rootfs.Mount{{Target: cgroupMountPoint, Source: string(c.cgroup.Memory), ReadOnly: true}}
	}
	mounts := []rootfs.Mount{{Target: cgroupMountPoint, Type: "tmpfs", Options: "mode=755"}}
	folders := c.cgroup.ByController()
	for _, controller := range slices.Sorted(maps.Keys(folders)) {
		target := path.Join(cgroupMountPoint, controller)
		mounts = append(mounts, rootfs.Mount{Target: target, Source: string(folders[controller]), ReadOnly: true})
	}
	return mounts
}

func (c *container) exitReason(code int) string {
	switch {
	case code == 0:
		return "Completed"
	case c.cgroup.OOMKilled():
		return "OOMKilled"
	}
	return "Error"
}
