package host

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	leastDisk       = 2e9
	leastOpenFiles  = 4096
	openFilesRemedy = "raise the limit on open files: `ulimit -n 65536`, or `nofile` in /etc/security/limits.conf, or Docker's --ulimit nofile=65536"
)

// CheckFolder checks that files can be made in a folder, or where it would be made.
func CheckFolder(name, dir string) CheckResult {
	file, err := os.CreateTemp(nearestExisting(dir), ".seatrial-")
	if err != nil {
		return CheckResult{Name: name, Detail: fmt.Sprintf("cannot write to %s: %v; set SEATRIAL_HOME to a folder that you may write to", dir, input.Cause(err))}
	}
	_, _ = file.Close(), os.Remove(file.Name())
	return CheckResult{Name: name, Available: true, Detail: dir}
}

// CheckDisk checks the free space of the fullest of the folders' filesystems.
func CheckDisk(dirs ...string) CheckResult {
	disk := CheckResult{Name: "disk", Available: true}
	var least uint64
	for i, dir := range dirs {
		var space unix.Statfs_t
		if err := unix.Statfs(nearestExisting(dir), &space); err != nil {
			return CheckResult{Name: disk.Name, Detail: fmt.Sprintf("cannot measure %s: %v; set SEATRIAL_HOME to a folder on a local disk", dir, err)}
		}
		if free := space.Bavail * uint64(space.Bsize); i == 0 || free < least {
			least, disk.Detail = free, size(free)+" free for "+dir
		}
	}
	if least < leastDisk {
		disk.Available = false
		disk.Detail += ", and images may need " + size(leastDisk) + "; run `seatrial cache prune`, or set SEATRIAL_HOME to a folder on a larger disk"
	}
	return disk
}

// openFiles reads the hard limit, to which Go raises its own.
func openFiles() CheckResult {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // It fails only for a wrong argument.
	files := CheckResult{Name: "open files", Available: limit.Max >= leastOpenFiles, Detail: fmt.Sprintf("up to %d", limit.Max)}
	if limit.Max == unix.RLIM_INFINITY {
		files.Detail = "no limit"
	} else if !files.Available {
		files.Detail += fmt.Sprintf(", and a busy cluster needs %d; %s", leastOpenFiles, openFilesRemedy)
	}
	return files
}

func nearestExisting(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			break
		}
	}
	return path
}

func size(bytes uint64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%d MB", bytes/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
}
