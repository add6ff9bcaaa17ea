package cgroup

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Usage is what a cgroup's processes use.
type Usage struct {
	// CPU is the time used since the cgroup was made. It is zero without an Accounting folder.
	CPU time.Duration
	// These are in bytes. WorkingSet is Memory without the cached files that are not in active use.
	Memory, WorkingSet, RSS uint64
}

// Usage measures the cgroup together with those beneath it.
func (s Set) Usage() (Usage, error) {
	if s.IsZero() {
		return Usage{}, errors.New("there is no cgroup to measure")
	}
	unified := s.Memory.Unified()
	total, inactive, anonymous := "memory.usage_in_bytes", "total_inactive_file", "total_rss"
	if unified {
		total, inactive, anonymous = "memory.current", "inactive_file", "anon"
	}
	memory, err := strconv.ParseUint(strings.TrimSpace(s.Memory.read(total)), 10, 64)
	if err != nil {
		return Usage{}, fmt.Errorf("reading %s: %w", s.Memory.file(total), err)
	}
	stat := s.Memory.read("memory.stat")
	usage := Usage{Memory: memory, WorkingSet: memory - min(memory, counter(stat, inactive)), RSS: counter(stat, anonymous)}
	if unified {
		usage.CPU = time.Duration(counter(s.Memory.read("cpu.stat"), "usage_usec")) * time.Microsecond
	} else if s.Accounting != "" {
		nanoseconds, _ := strconv.ParseInt(strings.TrimSpace(s.Accounting.read("cpuacct.usage")), 10, 64)
		usage.CPU = time.Duration(nanoseconds)
	}
	return usage, nil
}

// OOMKilled reports whether the kernel has killed a process of the cgroup for lack of memory.
func (s Set) OOMKilled() bool {
	return s.Memory != "" && counter(s.Memory.read("memory.events")+s.Memory.read("memory.oom_control"), "oom_kill") > 0
}

// counter returns a value from lines of names and numbers, or zero if there is none.
func counter(text, name string) uint64 {
	for line := range strings.Lines(text) {
		if value, found := strings.CutPrefix(line, name+" "); found {
			number, _ := strconv.ParseUint(strings.TrimSpace(value), 10, 64)
			return number
		}
	}
	return 0
}
