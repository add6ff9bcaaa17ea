// Package cgroup limits containers' memory, where the machine lets this user
// make cgroups. It works with the memory controller on either version.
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

// Delegated returns a group beneath which this user may limit memory.
func Delegated() (Group, error) {
	own, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	group, top, found := locate(string(own), string(mounts))
	if !found {
		return "", errors.New("the memory controller is not mounted")
	}
	for dir := group; ; dir = Group(filepath.Dir(string(dir))) {
		writable := unix.Access(string(dir), unix.W_OK) == nil && unix.Access(dir.file(procsFile), unix.W_OK) == nil
		// Version 2 has no controllers beneath a group with processes, such as ours.
		if writable && (!dir.Unified() || slices.Contains(strings.Fields(dir.read("cgroup.subtree_control")), "memory")) {
			return dir, nil
		}
		if dir == top || !dir.Unified() {
			return "", fmt.Errorf("%s is not delegated to this user", group)
		}
	}
}

// locate returns the folder of a process's group and the mount that it is in.
func locate(own, mountinfo string) (group, top Group, found bool) {
	kind, path := "cgroup2", ""
	for line := range strings.Lines(own) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		switch {
		case len(fields) < 3:
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			kind, path = "cgroup", fields[2]
		case fields[1] == "" && kind == "cgroup2":
			path = fields[2]
		}
	}
	for line := range strings.Lines(mountinfo) {
		before, after, _ := strings.Cut(line, " - ")
		mount, filesystem := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(filesystem) < 3 || filesystem[0] != kind || kind == "cgroup" && !slices.Contains(strings.Split(filesystem[2], ","), "memory") {
			continue
		}
		if inside, err := filepath.Rel(mount[3], path); err == nil && filepath.IsLocal(inside) {
			return Group(filepath.Join(mount[4], inside)), Group(mount[4]), true
		}
	}
	return "", "", false
}
