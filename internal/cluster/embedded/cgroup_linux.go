package embedded

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

// removeCgroup does what a supervisor that was killed could not.
func (c *Cluster) removeCgroup() {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), control.Cgroup) {
			continue
		}
		if folder, err := os.Readlink(filepath.Join(c.dir, entry.Name())); err == nil {
			cgroup.RemoveAbandoned(cgroup.Group(filepath.Dir(folder)))
		}
	}
}
