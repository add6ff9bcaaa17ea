package noderoot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// Storage says where nodes keep their pods' files. The zero value keeps all of them in memory.
type Storage struct {
	// Roots says that NodesDir holds the nodes' root filesystems, which have the volumes and logs.
	Roots bool
	// Layers says that NodesDir also holds the containers' writable layers.
	Layers bool
	// Obstacle says why some of these files are in memory. It is empty if none are.
	Obstacle string
	// StuckFolders says that a container cannot remove a folder of its image.
	StuckFolders bool
}

// ChooseStorage tries in NodesDir what pods do with files. What does not work there is kept in memory.
func ChooseStorage(shared Shared) (Storage, error) {
	storage, err := tryNodesDir(shared)
	if atomicfile.IsFullDisk(err) {
		return Storage{}, atomicfile.ExplainFullDisk(err, "seatrial's state")
	}
	if err != nil {
		storage.Obstacle = err.Error()
	}
	if !storage.Layers {
		// Before Linux 6.6, tmpfs lacks the attributes with which overlayfs hides a folder.
		storage.StuckFolders = TryLayer(PrivateDir) != nil
	}
	return storage, nil
}

func tryNodesDir(shared Shared) (Storage, error) {
	if shared.NodesDir == "" {
		return Storage{}, errors.New("the state folder cannot be given to the cluster's users")
	}
	if err := inScratch(NodesDir, tryVolume); err != nil {
		return Storage{}, fmt.Errorf("the state folder cannot hold volumes (%w)", err)
	}
	if err := TryLayer(NodesDir); err != nil {
		return Storage{Roots: true}, fmt.Errorf("the state folder cannot hold a layer of overlayfs (%w)", err)
	}
	storage := Storage{Roots: true, Layers: true}
	var stat unix.Statfs_t
	if err := unix.Statfs(NodesDir, &stat); err == nil && stat.Type == unix.TMPFS_MAGIC {
		storage.Obstacle = "the state folder is on a tmpfs"
	}
	return storage, nil
}

func inScratch(parent string, try func(dir string) error) error {
	dir := filepath.Join(parent, "trial")
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	failure := try(dir)
	if err := os.RemoveAll(dir); err != nil && failure == nil {
		return err
	}
	return failure
}

// TryLayer returns why a folder cannot hold a writable layer, or nil if it can.
func TryLayer(dir string) error { return inScratch(dir, tryLayer) }

// Limitation says what pods lose with this storage, and what to do. It is empty if they lose nothing.
func (s Storage) Limitation() string {
	if s.Obstacle == "" {
		return ""
	}
	files := "volumes, logs and the files that containers write"
	if s.Roots && !s.Layers {
		files = "the files that containers write outside volumes"
	}
	text := fmt.Sprintf("%s, so %s are kept in memory, where a container's files count against its memory limit", s.Obstacle, files)
	if s.StuckFolders {
		text += ", and on this kernel a container cannot remove a folder of its image"
	}
	return text + "; set SEATRIAL_HOME to a folder on ext4, xfs or btrfs, which in a container is a mounted volume"
}
