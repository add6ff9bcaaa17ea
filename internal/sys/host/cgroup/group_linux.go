package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

const (
	procsFile          = "cgroup.procs"
	subtreeControlFile = "cgroup.subtree_control"
)

var hasOOMKills = regexp.MustCompile(`(?m)^oom_kill [1-9]`)

// Group is a cgroup's folder.
type Group string

func (g Group) file(name string) string { return filepath.Join(string(g), name) }

func (g Group) read(name string) string {
	data, _ := os.ReadFile(g.file(name))
	return string(data)
}

func (g Group) write(name, value string) error {
	file, err := os.OpenFile(g.file(name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}

// Unified reports whether the group is in a cgroup v2 hierarchy.
func (g Group) Unified() bool {
	_, err := os.Stat(g.file("cgroup.controllers"))
	return err == nil
}

// Make makes a group beneath this one.
func (g Group) Make(name string) (Group, error) {
	return Group(g.file(name)), os.Mkdir(g.file(name), 0o755)
}

// Add moves a process into the group.
func (g Group) Add(pid int) error { return g.write(procsFile, strconv.Itoa(pid)) }

// LimitMemory sets the limit in bytes, or none for zero. As in Kubernetes,
// there is no swapping beyond it.
func (g Group) LimitMemory(bytes int64) error {
	limit := strconv.FormatInt(bytes, 10)
	if g.Unified() {
		if bytes == 0 {
			limit = "max"
		}
		// Not every kernel has these two.
		_ = g.write("memory.swap.max", "0")
		_ = g.write("memory.oom.group", "1")
		return g.write("memory.max", limit)
	}
	if bytes == 0 {
		limit = "-1"
	}
	// The limit with swap may never be below the one without, so it goes first
	// when they rise and last when they fall.
	_ = g.write("memory.memsw.limit_in_bytes", limit)
	err := g.write("memory.limit_in_bytes", limit)
	_ = g.write("memory.memsw.limit_in_bytes", limit)
	return err
}

// OOMKilled reports whether the kernel has killed a process of the group for lack of memory.
func (g Group) OOMKilled() bool {
	return hasOOMKills.MatchString(g.read("memory.events") + g.read("memory.oom_control"))
}

// Remove removes the group and those beneath it, whose processes must have been killed.
func (g Group) Remove() error {
	entries, _ := os.ReadDir(string(g))
	for _, entry := range entries {
		if entry.IsDir() {
			_ = Group(g.file(entry.Name())).Remove() // If this fails, so does the removal of the parent.
		}
	}
	// A process that has exited may take a moment to leave its group.
	var err error
	for range 100 {
		err = os.Remove(string(g))
		if err == nil || errors.Is(err, os.ErrNotExist) {
			return nil
		}
		time.Sleep(5 * time.Millisecond)
	}
	return err
}
