// Package cgroup limits containers' memory, where the machine lets this user make cgroups.
// It works with the memory controller of cgroup v1 and v2.
package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// The types of filesystem that the two versions are mounted as.
const (
	filesystemV1 = "cgroup"
	filesystemV2 = "cgroup2"
)

// Delegated returns a group beneath which this user may limit memory.
func Delegated() (Group, error) { return firstDelegated(ownGroups()) }

func firstDelegated(groups []Group) (Group, error) {
	if len(groups) == 0 {
		return "", errors.New("the memory controller is not mounted")
	}
	for _, group := range groups {
		if group.canLimitChildren() {
			return group, nil
		}
		// Only v2 needs an ancestor: it enables no controllers beneath a group with processes, such as ours.
		if !group.Unified() {
			break
		}
	}
	return "", fmt.Errorf("%s is not delegated to this user", groups[0])
}

func (g Group) canLimitChildren() bool {
	if unix.Access(string(g), unix.W_OK) != nil || unix.Access(g.file(procsFile), unix.W_OK) != nil {
		return false
	}
	return !g.Unified() || slices.Contains(strings.Fields(g.read(subtreeControlFile)), "memory")
}

// ownGroups returns this process's memory group, and then its ancestors up to the mount point.
func ownGroups() []Group {
	own, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	group, top, found := locate(string(own), string(mounts))
	if !found {
		return nil
	}
	groups := []Group{group}
	for group != top {
		group = Group(filepath.Dir(string(group)))
		groups = append(groups, group)
	}
	return groups
}

// locate returns the folder of a process's memory group and the mount point that it is beneath.
// It takes the text of /proc/PID/cgroup and /proc/PID/mountinfo.
func locate(own, mountinfo string) (group, top Group, found bool) {
	wantedType, path := memoryHierarchy(own)
	for line := range strings.Lines(mountinfo) {
		before, after, _ := strings.Cut(line, " - ")
		mount, filesystem := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(filesystem) < 3 {
			continue
		}
		root, mountPoint := mount[3], mount[4]
		fsType, options := filesystem[0], filesystem[2]
		if fsType != wantedType || (fsType == filesystemV1 && !listsMemory(options)) {
			continue
		}
		if inside, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inside) {
			return Group(filepath.Join(mountPoint, inside)), Group(filepath.Clean(mountPoint)), true
		}
	}
	return "", "", false
}

// memoryHierarchy returns which version has the memory controller, and the process's path there.
func memoryHierarchy(own string) (fsType, path string) {
	for line := range strings.Lines(own) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		controllers := fields[1]
		if listsMemory(controllers) {
			return filesystemV1, fields[2]
		}
		if controllers == "" {
			path = fields[2]
		}
	}
	return filesystemV2, path
}

func listsMemory(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }
