// Package cgroup limits and measures containers' memory and CPU, where the machine lets this
// user make cgroups. It works with cgroup v1 and v2.
package cgroup

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The types of filesystem that the two versions are mounted as.
const (
	filesystemV1 = "cgroup"
	filesystemV2 = "cgroup2"
)

// The controllers that we use. Only v1 has the last; v2 counts the CPU time of every group.
const (
	memoryController     = "memory"
	cpuController        = "cpu"
	accountingController = "cpuacct"
)

// lineage returns a process's group in a controller's hierarchy, and then its ancestors up to the mount point.
func lineage(pid int, controller string) []Group {
	own, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cgroup")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	group, top, found := locate(controller, string(own), string(mounts))
	if !found {
		return nil
	}
	groups := []Group{group}
	for group != top {
		group = group.parent()
		groups = append(groups, group)
	}
	return groups
}

// locate returns the folder of a process's group for a controller, and the mount point that it is beneath.
// It takes the text of /proc/PID/cgroup and /proc/PID/mountinfo.
func locate(controller, own, mountinfo string) (group, top Group, found bool) {
	wantedType, path := hierarchy(controller, own)
	for line := range strings.Lines(mountinfo) {
		before, after, _ := strings.Cut(line, " - ")
		mount, filesystem := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(filesystem) < 3 {
			continue
		}
		root, mountPoint := mount[3], mount[4]
		fsType, options := filesystem[0], filesystem[2]
		if fsType != wantedType || (fsType == filesystemV1 && !lists(options, controller)) {
			continue
		}
		if inside, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inside) {
			return Group(filepath.Join(mountPoint, inside)), Group(filepath.Clean(mountPoint)), true
		}
	}
	return "", "", false
}

// hierarchy returns which version has a controller, and the process's path there.
func hierarchy(controller, own string) (fsType, path string) {
	for line := range strings.Lines(own) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		controllers := fields[1]
		if lists(controllers, controller) {
			return filesystemV1, fields[2]
		}
		if controllers == "" {
			path = fields[2]
		}
	}
	return filesystemV2, path
}

func lists(list, controller string) bool {
	return slices.Contains(strings.Split(list, ","), controller)
}
