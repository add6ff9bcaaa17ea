package cri

import (
	"fmt"

	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/embedded/rootfs"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

// makeCgroup gives the container a group, if the cluster has one to put it in.
func (s *service) makeCgroup(c *container) error {
	if !s.LimitsMemory {
		return nil
	}
	var err error
	if c.cgroup, err = cgroup.Group(noderoot.CgroupDir).Make(c.id); err != nil {
		return fmt.Errorf("making the container's cgroup: %w", err)
	}
	return c.limitMemory(c.config.GetLinux().GetResources().GetMemoryLimitInBytes())
}

func (c *container) limitMemory(bytes int64) error {
	if c.cgroup == "" {
		return nil
	}
	if err := c.cgroup.LimitMemory(bytes); err != nil {
		return fmt.Errorf("setting the memory limit: %w", err)
	}
	return nil
}

func (c *container) joinCgroup(pid int) error {
	if c.cgroup == "" {
		return nil
	}
	return c.cgroup.Add(pid)
}

// cgroupMounts shows the limit where language runtimes look for it.
func (c *container) cgroupMounts() []rootfs.Mount {
	own := rootfs.Mount{Target: "/sys/fs/cgroup", Source: string(c.cgroup), ReadOnly: true}
	switch {
	case c.cgroup == "":
		return nil
	case c.cgroup.Unified():
		return []rootfs.Mount{own}
	}
	parent := rootfs.Mount{Target: own.Target, Type: "tmpfs", Options: "mode=755"}
	own.Target += "/memory"
	return []rootfs.Mount{parent, own}
}

func (c *container) exitReason(code int) string {
	switch {
	case code == 0:
		return "Completed"
	case c.cgroup != "" && c.cgroup.OOMKilled():
		return "OOMKilled"
	}
	return "Error"
}
