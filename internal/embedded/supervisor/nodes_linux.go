package supervisor

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/host"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// nodesDir creates the folder for the nodes' files. It returns "" if the filesystem will not give it to the cluster's root.
func (s *supervisor) nodesDir(ids userns.Mapping) (string, error) {
	dir := filepath.Join(s.Dir, control.Nodes)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", atomicfile.ExplainFullDisk(err, s.Dir)
	}
	// Pods' files must not inherit a default ACL or a group from the user's home. Most folders have neither.
	_ = unix.Removexattr(dir, "system.posix_acl_default")
	_ = os.Chmod(dir, 0o700)
	uid, gid := ids.Root()
	if err := os.Chown(dir, uid, gid); err != nil {
		fmt.Fprintln(os.Stderr, "going on with pods' files in memory:", err)
		return "", nil
	}
	return dir, nil
}

// removeNodesDir also frees the disk of a cluster that has failed. If it cannot, deleting the cluster tries again.
func (s *supervisor) removeNodesDir() {
	if !ownsFolder(s.Dir) {
		return
	}
	if err := host.RemoveAll([]string{filepath.Join(s.Dir, control.Nodes)}); err != nil {
		fmt.Fprintln(os.Stderr, "removing the nodes' files:", err)
	}
}
