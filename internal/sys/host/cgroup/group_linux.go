package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	procsFile          = "cgroup.procs"
	controllersFile    = "cgroup.controllers"
	subtreeControlFile = "cgroup.subtree_control"
)

// Group is a cgroup's folder in one hierarchy.
type Group string

func (g Group) file(name string) string { return filepath.Join(string(g), name) }
func (g Group) child(name string) Group { return Group(g.file(name)) }
func (g Group) parent() Group           { return Group(filepath.Dir(string(g))) }
func (g Group) name() string            { return filepath.Base(string(g)) }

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
	_, err := os.Stat(g.file(controllersFile))
	return err == nil
}

// remove waits for killed processes to leave the group, which takes a while on a busy machine.
func (g Group) remove() error {
	const patience, pause = 20 * time.Second, 5 * time.Millisecond
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		if err := g.removeIfEmpty(); !errors.Is(err, syscall.EBUSY) || time.Now().After(deadline) {
			return err
		}
	}
}

func (g Group) removeIfEmpty() error {
	entries, _ := os.ReadDir(string(g))
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if err := g.child(entry.Name()).removeIfEmpty(); err != nil {
			return err
		}
	}
	if err := os.Remove(string(g)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
