package cgroup

import (
	"context"
	"errors"
	"os"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

const groupPrefix = "seatrial-"

// LockedGroup is a cluster's own group, locked for as long as its supervisor lives.
type LockedGroup struct {
	Group
	lock *os.File
}

// NewLockedGroup makes a group in which the given user may make other groups.
func NewLockedGroup(uid, gid int) (*LockedGroup, error) {
	parent, err := Delegated()
	if err != nil {
		return nil, err
	}
	RemoveAbandoned(parent)
	lock, err := filelock.Await(context.Background(), func() (*os.File, error) { return makeGroup(parent) })
	if err != nil {
		return nil, err
	}
	group := &LockedGroup{Group: Group(lock.Name()), lock: lock}
	if err := group.delegateTo(uid, gid); err != nil {
		group.Release()
		return nil, err
	}
	return group, nil
}

func (g Group) delegateTo(uid, gid int) error {
	if err := os.Chmod(string(g), 0o755); err != nil {
		return err
	}
	for _, path := range []string{string(g), g.file(procsFile)} {
		if err := os.Chown(path, uid, gid); err != nil {
			return err
		}
	}
	if !g.Unified() {
		return nil
	}
	return g.write(subtreeControlFile, "+memory")
}

// Adopt moves the cluster's first process into the group. With cgroup v2, that process can
// move its children only between groups whose common ancestor it may write to.
func (g *LockedGroup) Adopt(pid int) error {
	own, err := g.Make("cluster")
	if err != nil {
		return err
	}
	return own.Add(pid)
}

// Release removes the group. If that fails, the next cluster removes it.
func (g *LockedGroup) Release() {
	_ = g.Remove()
	_ = g.lock.Close()
}

func makeGroup(parent Group) (*os.File, error) {
	for {
		dir, err := os.MkdirTemp(string(parent), groupPrefix)
		if err != nil {
			return nil, err
		}
		// Until it is locked, another cluster may remove it as abandoned.
		if folder, err := os.Open(dir); !errors.Is(err, os.ErrNotExist) {
			return folder, err
		}
	}
}

// RemoveAbandoned removes the groups beneath parent whose supervisors were killed.
func RemoveAbandoned(parent Group) {
	filelock.Sweep(string(parent), groupPrefix, func(dir string) error { return Group(dir).Remove() })
}
