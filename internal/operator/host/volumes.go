package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// volumes keeps copies of a container's.
type volumes struct {
	dir    string
	mounts []Mount
}

// newVolumes leaves out those for data where this machine has the path itself, as it has /tmp.
func newVolumes(dir string, all []control.HostVolume) volumes {
	v := volumes{dir: dir}
	for i, volume := range all {
		if _, err := os.Stat(volume.Path); !volume.Scratch || err != nil {
			v.mounts = append(v.mounts, Mount{Source: filepath.Join(dir, strconv.Itoa(i)), Target: volume.Path})
		}
	}
	return v
}

// find returns the copy of the file that the container has at a path, or "" if it has none.
func (v volumes) find(path string) string {
	for _, mount := range v.mounts {
		rest, isWithin := strings.CutPrefix(path, mount.Target)
		if _, err := os.Stat(mount.Source + rest); isWithin && err == nil {
			return mount.Source + rest
		}
	}
	return ""
}

// write takes the volumes in the order in which newVolumes got them.
func (v volumes) write(all []control.HostVolume) error {
	for i, volume := range all {
		root := filepath.Join(v.dir, strconv.Itoa(i))
		if _, isFile := volume.Files["."]; !isFile {
			if err := os.Mkdir(root, 0o700); err != nil && !os.IsExist(err) {
				return err
			}
		}
		if volume.Scratch {
			continue
		}
		if err := writeFiles(root, volume.Files); err != nil {
			return err
		}
	}
	return nil
}

// writeFiles relies on Replace to leave alone those that are unchanged, since programs watch them.
func writeFiles(root string, files map[string][]byte) error {
	for name, content := range files {
		if !filepath.IsLocal(name) {
			continue
		}
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := atomicfile.Replace(path, content); err != nil {
			return err
		}
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path)
		if _, isWanted := files[name]; err != nil || entry.IsDir() || isWanted {
			return err
		}
		return os.Remove(path)
	})
}
