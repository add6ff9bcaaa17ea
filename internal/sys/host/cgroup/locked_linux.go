package cgroup

import (
	"context"
	"errors"
	"os"
	"runtime"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

const (
	groupPrefix = "seatrial-"
	// A cluster's cgroup has these two of equal weight, so that neither can starve the other.
	ownGroup, podsGroup = "cluster", "pods"
)

// Pods returns the part of a cluster's cgroup beneath which its containers have theirs.
func (s Set) Pods() Set { return s.child(podsGroup) }

// Locked is a cluster's cgroup, which is locked for as long as its supervisor lives.
type Locked struct {
	Set
	locks []*os.File
}

// NewLocked makes a cgroup for a child of this process to be adopted into. It has the CPU
// controller if limitCPU is set and the machine delegates that.
func NewLocked(pid int, limitCPU bool) (*Locked, error) {
	parents, err := delegatedTo(pid)
	if err != nil {
		return nil, err
	}
	if !limitCPU {
		parents.CPU = ""
	}
	locked, made := &Locked{}, map[Group]Group{}
	for _, parent := range parents.Folders() {
		// A new cluster does not wait for the processes of others.
		filelock.Sweep(string(parent), groupPrefix, func(dir string) error { return Group(dir).removeIfEmpty() })
		lock, err := filelock.Await(context.Background(), func() (*os.File, error) { return makeGroup(parent) })
		if err != nil {
			locked.Release()
			return nil, err
		}
		locked.locks = append(locked.locks, lock)
		made[parent] = Group(lock.Name())
	}
	locked.Set = parents.mapFolders(func(parent Group) Group { return made[parent] })
	if locked.CPU != "" && !locked.CPU.hasCPUQuota() {
		locked.CPU = ""
	}
	return locked, nil
}

// Adopt moves the cluster's first process into the cgroup, and lets the given user make cgroups beneath Pods.
func (l *Locked) Adopt(pid, uid, gid int) error {
	if err := l.delegateTo(uid, gid); err != nil {
		return err
	}
	pods, err := l.Make(podsGroup)
	if err != nil {
		return err
	}
	if err := pods.delegateTo(uid, gid); err != nil {
		return err
	}
	if l.CPU != "" {
		// With the default, the whole cluster would count as one thread on a busy machine.
		if err := l.CPU.weighCPU(int64(sharesPerCPU * runtime.NumCPU())); err != nil {
			return err
		}
	}
	own, err := l.Make(ownGroup)
	if err != nil {
		return err
	}
	return own.Add(pid)
}

// delegateTo lets a user make cgroups beneath this one, and move processes between them.
func (s Set) delegateTo(uid, gid int) error {
	err := s.each(func(folder Group) error {
		return errors.Join(os.Chmod(string(folder), 0o755), os.Chown(string(folder), uid, gid), os.Chown(folder.file(procsFile), uid, gid))
	})
	if err != nil || !s.Memory.Unified() {
		return err
	}
	controllers := "+" + memoryController
	if s.CPU != "" {
		controllers += " +" + cpuController
	}
	return s.Memory.write(subtreeControlFile, controllers)
}

// Release removes the cgroup. If that fails, the next cluster removes it.
func (l *Locked) Release() {
	for _, lock := range l.locks {
		_ = Group(lock.Name()).remove()
		_ = lock.Close()
	}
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
	filelock.Sweep(string(parent), groupPrefix, func(dir string) error { return Group(dir).remove() })
}
