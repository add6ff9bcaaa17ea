package host

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	minDisk         = 2e9
	minOpenFiles    = 4096
	openFilesRemedy = "raise the limit on open files: " +
		"`ulimit -n 65536`, or `nofile` in /etc/security/limits.conf, or Docker's --ulimit nofile=65536"
)

// CheckFolder checks that files can be made in a folder or, if it does not exist, that it can be made.
func CheckFolder(name, dir string) CheckResult {
	file, err := os.CreateTemp(nearestExisting(dir), ".seatrial-")
	if err != nil {
		return unavailable(name, "cannot write to %s: %v; set SEATRIAL_HOME to a folder that you may write to", dir, input.Cause(err))
	}
	_ = file.Close()
	_ = os.Remove(file.Name())
	return available(name, "%s", dir)
}

// CheckDisk checks the free space of the fullest of the folders' filesystems.
func CheckDisk(dirs ...string) CheckResult {
	var fullest string
	var leastFree uint64
	for _, dir := range dirs {
		var space unix.Statfs_t
		if err := unix.Statfs(nearestExisting(dir), &space); err != nil {
			return unavailable("disk", "cannot measure %s: %v; set SEATRIAL_HOME to a folder on a local disk", dir, err)
		}
		free := space.Bavail * uint64(space.Bsize)
		if fullest == "" || free < leastFree {
			fullest, leastFree = dir, free
		}
	}
	return diskResult(fullest, leastFree)
}

func diskResult(dir string, free uint64) CheckResult {
	const remedy = "run `seatrial cache prune`, or set SEATRIAL_HOME to a folder on a larger disk"
	if free < minDisk {
		return unavailable("disk", "%s free for %s, and images may need %s; %s", formatSize(free), dir, formatSize(minDisk), remedy)
	}
	return available("disk", "%s free for %s", formatSize(free), dir)
}

// checkOpenFiles reads the hard limit, since Go raises the soft limit to it.
func checkOpenFiles() CheckResult {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // It fails only for a wrong argument.
	return openFilesResult(limit.Max)
}

func openFilesResult(limit uint64) CheckResult {
	const name = "open files"
	switch {
	case limit == unix.RLIM_INFINITY:
		return available(name, "no limit")
	case limit < minOpenFiles:
		return unavailable(name, "up to %d, and a busy cluster needs %d; %s", limit, minOpenFiles, openFilesRemedy)
	}
	return available(name, "up to %d", limit)
}

func nearestExisting(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			break
		}
	}
	return path
}

func formatSize(bytes uint64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%d MB", bytes/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
}
