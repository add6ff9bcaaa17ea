package embedded

import (
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

// removeCgroup does what a supervisor that was killed could not.
func (c *Cluster) removeCgroup() {
	if group, err := os.Readlink(filepath.Join(c.dir, control.Cgroup)); err == nil {
		cgroup.RemoveAbandoned(cgroup.Group(filepath.Dir(group)))
	}
}
