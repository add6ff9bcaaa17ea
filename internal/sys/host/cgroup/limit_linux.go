package cgroup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/opencontainers/cgroups"
	"golang.org/x/sys/unix"
)

const (
	unlimitedV1, unlimitedV2 = "-1", "max"
	// defaultPeriod is the kernel's and the kubelet's, in microseconds.
	defaultPeriod = 100000
	sharesPerCPU  = 1024
)

// Limits are a container's resources, in the units of the kubelet. Zero means no limit.
type Limits struct {
	MemoryBytes int64
	// The container may run for CPUQuota microseconds in every CPUPeriod.
	CPUQuota, CPUPeriod int64
	// CPUShares is its weight when the CPUs are busy. Zero leaves the weight as it is.
	CPUShares int64
}

// Limit applies the limits that the set has controllers for.
func (s Set) Limit(limits Limits) error {
	if s.Memory != "" {
		if err := s.Memory.limitMemory(limits.MemoryBytes); err != nil {
			return fmt.Errorf("setting the memory limit: %w", err)
		}
	}
	if s.CPU == "" {
		return nil
	}
	if err := s.CPU.limitCPU(limits.CPUQuota, cmp.Or(limits.CPUPeriod, defaultPeriod)); err != nil {
		return fmt.Errorf("setting the CPU limit: %w", err)
	}
	if err := s.CPU.weighCPU(limits.CPUShares); err != nil {
		return fmt.Errorf("setting the CPU request: %w", err)
	}
	return nil
}

func formatLimit(limit int64, unlimited string) string {
	if limit <= 0 {
		return unlimited
	}
	return strconv.FormatInt(limit, 10)
}

// limitMemory allows no swapping beyond the limit, as in Kubernetes.
func (g Group) limitMemory(bytes int64) error {
	if g.Unified() {
		// Not every kernel has these two.
		_ = g.write("memory.swap.max", "0")
		_ = g.write("memory.oom.group", "1")
		return g.write("memory.max", formatLimit(bytes, unlimitedV2))
	}
	limit := formatLimit(bytes, unlimitedV1)
	// The limit with swap may never be below the one without, so it goes first
	// when they rise and last when they fall.
	_ = g.write("memory.memsw.limit_in_bytes", limit)
	err := g.write("memory.limit_in_bytes", limit)
	_ = g.write("memory.memsw.limit_in_bytes", limit)
	return err
}

func (g Group) limitCPU(quota, period int64) error {
	if g.Unified() {
		return g.write("cpu.max", fmt.Sprintf("%s %d", formatLimit(quota, unlimitedV2), period))
	}
	if err := g.write("cpu.cfs_period_us", strconv.FormatInt(period, 10)); err != nil {
		return err
	}
	err := g.write("cpu.cfs_quota_us", formatLimit(quota, unlimitedV1))
	if errors.Is(err, unix.EINVAL) {
		// v1 refuses a quota above an ancestor's, as in a container with fewer CPUs. That one then applies.
		return g.write("cpu.cfs_quota_us", unlimitedV1)
	}
	return err
}

// hasCPUQuota is false where the kernel was built without CFS bandwidth control.
func (g Group) hasCPUQuota() bool { return g.read("cpu.max")+g.read("cpu.cfs_quota_us") != "" }

func (g Group) weighCPU(shares int64) error {
	if shares == 0 {
		return nil
	}
	if g.Unified() {
		return g.write("cpu.weight", strconv.FormatUint(cgroups.ConvertCPUSharesToCgroupV2Value(uint64(shares)), 10))
	}
	return g.write("cpu.shares", strconv.FormatInt(shares, 10))
}

// hasLimit reports whether a v2 group restricts its processes' memory or CPU.
func (g Group) hasLimit() bool {
	for _, name := range []string{"memory.max", "memory.high", "cpu.max", "cpuset.cpus"} {
		if value := strings.TrimSpace(g.read(name)); value != "" && !strings.HasPrefix(value, unlimitedV2) {
			return true
		}
	}
	return false
}

// OwnLimit returns the lowest memory limit of this process's group and its ancestors.
func OwnLimit() (bytes uint64, limited bool) {
	return lowestLimit(lineage(os.Getpid(), memoryController))
}

func lowestLimit(groups []Group) (bytes uint64, limited bool) {
	for _, group := range groups {
		// A group has one of these files, depending on its version.
		text := group.read("memory.max") + group.read("memory.limit_in_bytes")
		limit, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
		if err != nil {
			continue // "max"
		}
		if !limited || limit < bytes {
			bytes, limited = limit, true
		}
	}
	return bytes, limited
}
