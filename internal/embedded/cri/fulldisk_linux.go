package cri

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

const (
	diskCheckPeriod = time.Second
	// A disk is full with less than this free, or a tenth of a small one. Even ext4 refuses a large write well before zero.
	minFreeBytes  = 64 << 20
	minFreeInodes = 16
)

// DiskReport says that the disk with the node's files has become full, or has room again.
type DiskReport struct {
	Full bool
	// ByPods says that Message names pods that hold a notable part of the disk.
	ByPods  bool
	Message string
}

// diskWatch has what was last reported.
type diskWatch struct {
	started sync.Once
	mu      sync.Mutex
	last    DiskReport
}

// watchDisk starts the checks, unless they run already. Only polling sees a disk that a container fills and does not die of.
func (s *service) watchDisk() {
	s.disk.started.Do(func() {
		go func() {
			for range time.Tick(diskCheckPeriod) {
				s.checkDisk(false)
			}
		}()
	})
}

// checkDisk reports a change. After a failure it is called before the kubelet hears of that, while the pod's files are still there.
func (s *service) checkDisk(afterFailure bool) {
	if s.ReportDisk == nil {
		return
	}
	s.disk.mu.Lock()
	defer s.disk.mu.Unlock()
	report := s.disk.last
	report.Full = false
	// The writable layers may be on another filesystem than the rest.
	for _, dir := range []string{"/var", noderoot.WritableDir} {
		if !isFull(dir, afterFailure || s.disk.last.Full) {
			continue
		}
		if s.disk.last.Full {
			return
		}
		report = describeFullDisk(largestWriters(dir, s.writers()))
		break
	}
	// A report that fails is made again by the next check.
	if report != s.disk.last && s.ReportDisk(report) == nil {
		s.disk.last = report
	}
}

// isFull looks at the filesystem of dir. Only a write shows that a quota is used up.
func isFull(dir string, tryWrite bool) bool {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err == nil && hasNoRoom(stat) {
		return true
	}
	return tryWrite && atomicfile.IsFullDisk(writeBlock(dir))
}

// hasNoRoom takes a total of zero to mean that the filesystem has no such limit.
func hasNoRoom(stat unix.Statfs_t) bool {
	block := uint64(stat.Bsize)
	return stat.Bavail*block < min(minFreeBytes, stat.Blocks*block/10) || stat.Files > 0 && stat.Ffree < minFreeInodes
}

func writeBlock(dir string) error {
	file, err := os.CreateTemp(dir, ".room-")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 4096))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func describeFullDisk(largest []writer) DiskReport {
	if len(largest) == 0 {
		return DiskReport{Full: true, Message: "no pod has written much to it"}
	}
	message := "of the pods' files, the most is in"
	for _, w := range largest {
		message += fmt.Sprintf("\n  %s: %s", w.name, w.usage)
	}
	return DiskReport{Full: true, ByPods: true, Message: message}
}
