package cgroup

import (
	"strconv"
	"strings"
)

// OwnLimit returns the lowest memory limit of this process's group and its ancestors.
func OwnLimit() (bytes uint64, limited bool) { return lowestLimit(ownGroups()) }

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
