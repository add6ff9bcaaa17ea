package cri

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/seatrial/seatrial/internal/embedded/noderoot"
)

const (
	shownWriters = 3
	// A writer is named if it has notableShare of the filesystem, and rivalShare of what the largest has.
	notableShare = 0.001
	rivalShare   = 0.1
)

// writer is a folder that a pod writes to.
type writer struct {
	name, dir string
	usage     diskUsage
	// share is its part of the filesystem's used blocks or, if those have run out, of the inodes.
	share float64
}

type diskUsage struct{ bytes, files uint64 }

func (u diskUsage) String() string {
	return fmt.Sprintf("%.1f MB in %d files and folders", float64(u.bytes)/1e6, u.files)
}

// writers lists the folders of all containers, newest container first, and then the PersistentVolumes, which may have no pod.
func (s *service) writers() []writer {
	containers := s.containers.all()
	slices.SortFunc(containers, func(a, b *container) int { return b.created.Compare(a.created) })
	var all []writer
	for _, c := range containers {
		all = append(all, c.writers()...)
	}
	volumes, _ := os.ReadDir(noderoot.VolumesDir) // Most nodes have none.
	for _, volume := range volumes {
		all = append(all, writer{name: "PersistentVolume " + volume.Name(), dir: filepath.Join(noderoot.VolumesDir, volume.Name())})
	}
	return all
}

func (c *container) writers() []writer {
	pod := c.sandbox.config.GetMetadata()
	who := fmt.Sprintf("Pod %s/%s, container %s, ", pod.GetNamespace(), pod.GetName(), c.config.GetMetadata().GetName())
	all := []writer{
		{name: who + "its writable layer", dir: c.layerPath("")},
		{name: who + "its image's VOLUME", dir: c.imageVolumesDir()},
		{name: who + "its log", dir: filepath.Dir(c.console.log.path)},
	}
	allLogs := filepath.Dir(c.sandbox.config.GetLogDirectory())
	for _, mount := range c.config.GetMounts() {
		// A hostPath such as / or /var/log has the files of other pods.
		source := strings.TrimSuffix(mount.GetHostPath(), "/") + "/"
		hasOthers := strings.HasPrefix(noderoot.PodsDir+"/", source) || strings.HasPrefix(allLogs+"/", source)
		if !mount.GetReadonly() && !hasOthers {
			all = append(all, writer{name: who + "the volume at " + mount.GetContainerPath(), dir: mount.GetHostPath()})
		}
	}
	return all
}

// largestWriters measures those on the filesystem of full. A folder that several share goes by its first name.
func largestWriters(full string, all []writer) []writer {
	var disk syscall.Statfs_t
	var top syscall.Stat_t
	if syscall.Statfs(full, &disk) != nil || syscall.Stat(full, &top) != nil {
		return nil
	}
	var measured []writer
	seen := map[uint64]bool{}
	for _, w := range all {
		w.usage = measureFolder(w.dir, top.Dev, seen)
		w.share = float64(w.usage.bytes) / float64(max(1, (disk.Blocks-disk.Bfree)*uint64(disk.Bsize)))
		if disk.Files > 0 && disk.Ffree < minFreeInodes {
			w.share = float64(w.usage.files) / float64(disk.Files)
		}
		measured = append(measured, w)
	}
	return pickLargest(measured)
}

func pickLargest(measured []writer) []writer {
	slices.SortStableFunc(measured, func(a, b writer) int { return cmp.Compare(b.share, a.share) })
	var largest []writer
	for _, w := range measured[:min(len(measured), shownWriters)] {
		if w.share >= max(notableShare, measured[0].share*rivalShare) {
			largest = append(largest, w)
		}
	}
	return largest
}

// measureFolder counts what is on a device and not among the inodes seen. It skips what it cannot read, since pods go on writing.
func measureFolder(dir string, device uint64, seen map[uint64]bool) diskUsage {
	var usage diskUsage
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) != nil {
			return nil //nolint:nilerr // It has been removed meanwhile.
		}
		isFolder := stat.Mode&syscall.S_IFMT == syscall.S_IFDIR
		if stat.Dev != device || seen[stat.Ino] {
			if isFolder {
				return fs.SkipDir
			}
			return nil
		}
		if isFolder || stat.Nlink > 1 {
			seen[stat.Ino] = true
		}
		usage.bytes += uint64(stat.Blocks) * 512
		usage.files++
		return nil
	})
	return usage
}
