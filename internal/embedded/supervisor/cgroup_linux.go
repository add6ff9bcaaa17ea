package supervisor

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// moveToNewCgroup creates the cluster's cgroup and puts the control plane in it.
func (s *supervisor) moveToNewCgroup(plane *child, ids userns.Mapping) error {
	group, err := cgroup.NewLocked(plane.process.Pid, !s.Cluster.NoCPULimits)
	if err != nil {
		return err
	}
	s.cgroup = group
	// The links let a command remove the cgroup of a supervisor that was killed.
	// Without them, the next cluster to start does that.
	for i, folder := range group.Folders() {
		link := filepath.Join(s.Dir, control.Cgroup)
		if i > 0 {
			link += strconv.Itoa(i)
		}
		_ = os.Symlink(string(folder), link)
	}
	uid, gid := ids.Root()
	return group.Adopt(plane.process.Pid, uid, gid)
}

func (s *supervisor) releaseCgroup() {
	if s.cgroup != nil {
		s.cgroup.Release()
	}
}
