package userns

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
)

// Own returns the mapping of this process's namespace.
func Own() Mapping {
	return Mapping{users: parseRanges(read("/proc/self/uid_map")), groups: parseRanges(read("/proc/self/gid_map"))}
}

func parseRanges(idMap string) []syscall.SysProcIDMap {
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(idMap) {
		var ids syscall.SysProcIDMap
		if _, err := fmt.Sscan(line, &ids.ContainerID, &ids.HostID, &ids.Size); err == nil {
			ranges = append(ranges, ids)
		}
	}
	return ranges
}

// Has reports whether the namespace has an id, both as a user and as a group.
func (m Mapping) Has(id int) bool {
	holds := func(ids syscall.SysProcIDMap) bool { return ids.ContainerID <= id && id < ids.ContainerID+ids.Size }
	return slices.ContainsFunc(m.users, holds) && slices.ContainsFunc(m.groups, holds)
}

// Renamed returns the mappings of a namespace beneath this one, in which
// each key of names appears as its value, and every other id as itself.
func (m Mapping) Renamed(names map[int]int) (users, groups []syscall.SysProcIDMap) {
	return rename(m.users, names), rename(m.groups, names)
}

// rename joins no ranges, since the kernel demands that each lies within one of the parent's.
func rename(ranges []syscall.SysProcIDMap, names map[int]int) []syscall.SysProcIDMap {
	var nested []syscall.SysProcIDMap
	keep := func(start, end int) {
		if start < end {
			nested = append(nested, syscall.SysProcIDMap{ContainerID: start, HostID: start, Size: end - start})
		}
	}
	// An id that is another's new name cannot appear as itself either.
	gaps := slices.AppendSeq(slices.Collect(maps.Keys(names)), maps.Values(names))
	slices.Sort(gaps)
	for _, ids := range ranges {
		start, end := ids.ContainerID, ids.ContainerID+ids.Size
		for _, gap := range gaps {
			if start <= gap && gap < end {
				keep(start, gap)
				start = gap + 1
			}
		}
		keep(start, end)
	}
	for _, id := range slices.Sorted(maps.Keys(names)) {
		nested = append(nested, syscall.SysProcIDMap{ContainerID: names[id], HostID: id, Size: 1})
	}
	return nested
}
