package cgroup

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// OwnLimit returns the lowest memory limit of this process's group and those above it.
func OwnLimit() (bytes uint64, limited bool) {
	own, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	for group, top, more := locate(string(own), string(mounts)); more; group, more = Group(filepath.Dir(string(group))), group != top {
		limit, err := strconv.ParseUint(strings.TrimSpace(group.read("memory.max")+group.read("memory.limit_in_bytes")), 10, 64)
		if err == nil && (!limited || limit < bytes) {
			bytes, limited = limit, true
		}
	}
	return bytes, limited
}
