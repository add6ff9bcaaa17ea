package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const claimPrefix = "seatrial-"

// Claim is a cluster's own group, locked for as long as its supervisor lives.
type Claim struct {
	Group
	lock *os.File
}

// NewClaim makes a group in which the given user may make others.
func NewClaim(uid, gid int) (*Claim, error) {
	parent, err := Delegated()
	if err != nil {
		return nil, err
	}
	removeAbandoned(parent)
	dir, err := os.MkdirTemp(string(parent), claimPrefix)
	if err != nil {
		return nil, err
	}
	c := &Claim{Group: Group(dir)}
	if c.lock, err = lock(dir); err == nil {
		err = errors.Join(os.Chmod(dir, 0o755), os.Chown(dir, uid, gid), os.Chown(c.file(procsFile), uid, gid))
	}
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
func (c *Claim) Adopt(pid int) error {
	own, err := c.Make("cluster")
	if err != nil {
		return err
	}
	return own.Add(pid)
}

// Release removes the group. What cannot go now, the next cluster removes.
func (c *Claim) Release() {
	_ = c.Remove()
	_ = c.lock.Close()
}

func lock(dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	return folder, unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB)
}

func removeAbandoned(parent Group) {
	dirs, _ := filepath.Glob(parent.file(claimPrefix + "*"))
	for _, dir := range dirs {
		// A young one may be about to be locked.
		if info, err := os.Stat(dir); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		folder, err := lock(dir)
		if err == nil {
			_ = Group(dir).Remove()
		}
		_ = folder.Close()
	}
}
