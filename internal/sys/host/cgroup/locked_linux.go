package cgroup

import (
	"context"
	"errors"
	"os"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

const claimPrefix = "seatrial-"

// LockedGroup is a cluster's own group, locked for as long as its supervisor lives.
type LockedGroup struct {
	Group
	lock *os.File
}

// NewLockedGroup makes a group in which the given user may make others.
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
	dir := lock.Name()
	c := &LockedGroup{Group: Group(dir), lock: lock}
	err = errors.Join(os.Chmod(dir, 0o755), os.Chown(dir, uid, gid), os.Chown(c.file(procsFile), uid, gid))
	if err == nil && c.Unified() {
		err = c.write("cgroup.subtree_control", "+memory")
	}
	if err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// Adopt moves the cluster's first process in. Version 2 lets it move others only
// within a group that it may write to.
func (c *LockedGroup) Adopt(pid int) error {
	own, err := c.Make("cluster")
	if err != nil {
		return err
	}
	return own.Add(pid)
}

// Release removes the group. What cannot go now, the next cluster removes.
func (c *LockedGroup) Release() {
	_ = c.Remove()
	_ = c.lock.Close()
}

func makeGroup(parent Group) (*os.File, error) {
	for {
		dir, err := os.MkdirTemp(string(parent), claimPrefix)
		if err != nil {
			return nil, err
		}
		// Until it is claimed, another cluster may take it for abandoned.
		if folder, err := os.Open(dir); !errors.Is(err, os.ErrNotExist) {
			return folder, err
		}
	}
}

// RemoveAbandoned removes the groups beneath parent whose supervisors were killed.
func RemoveAbandoned(parent Group) {
	filelock.Sweep(string(parent), claimPrefix, func(dir string) error { return Group(dir).Remove() })
}
