package logs

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

const filePollInterval = 200 * time.Millisecond

var (
	klogHeader = regexp.MustCompile(`^[IWEF](\d{4} [\d:.]{15}) +(\d+) `)
	etcdHeader = regexp.MustCompile(`^\{"level":"\w+","ts":"([^"]+)"`)
)

// AnyProcess accepts a whole file.
func AnyProcess(string) bool { return true }

// OutsideCluster picks cert-manager's entries out of an embedded cluster's log. The control
// plane and the nodes each have a PID namespace of their own, and so log as process 1.
func OutsideCluster(pid string) bool { return pid != "" && pid != "1" }

// File emits the lines of a log on this machine that the accepted processes wrote.
func File(ctx context.Context, path string, accept func(pid string) bool, options Options, emit event.Sink) error {
	if options.Previous {
		return input.Errorf(input.Position{}, "--previous is for containers, and this log is of a process on this machine")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	log := &fileLog{file: file, lines: bufio.NewReader(file), accept: accept, since: options.since()}
	show := func(line string) { emit(event.LogLine{Line: line}) }
	if err := log.readTail(options.Tail, show); err != nil {
		return err
	}
	if !options.Follow {
		return nil
	}
	return log.follow(ctx, show)
}

// fileLog reads a log in which klog and etcd write entries of one or more lines.
type fileLog struct {
	file     *os.File
	lines    *bufio.Reader
	accept   func(pid string) bool
	since    time.Time
	consumed int64
	// partial is a line whose end has not been written. It is held back, since half a secret could not be masked.
	partial string
	// pid and written are those of the last header. A line with no header continues that entry.
	pid     string
	written time.Time
}

// readTail shows the last count of the lines so far, or all of them if count is negative.
func (f *fileLog) readTail(count int, show func(line string)) error {
	if count < 0 {
		return f.read(show)
	}
	var last []string
	err := f.read(func(line string) {
		last = append(last, line)
		if len(last) > count {
			last = last[1:]
		}
	})
	if err != nil {
		return err
	}
	for _, line := range last {
		show(line)
	}
	return nil
}

func (f *fileLog) follow(ctx context.Context, show func(line string)) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(filePollInterval):
		}
		if err := f.rewindIfTruncated(); err != nil {
			return err
		}
		if err := f.read(show); err != nil {
			return err
		}
	}
}

// rewindIfTruncated notices that a process has started again, which empties its log.
func (f *fileLog) rewindIfTruncated() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	if info.Size() >= f.consumed {
		return nil
	}
	f.consumed, f.partial = 0, ""
	_, err = f.file.Seek(0, io.SeekStart)
	return err
}

// read shows the accepted lines up to the file's present end.
func (f *fileLog) read(show func(line string)) error {
	for {
		piece, err := f.lines.ReadString('\n')
		f.partial += piece
		f.consumed += int64(len(piece))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		line := strings.TrimSuffix(f.partial, "\n")
		f.partial = ""
		f.parseHeader(line)
		if f.accept(f.pid) && !f.written.Before(f.since) {
			show(line)
		}
	}
}

func (f *fileLog) parseHeader(line string) {
	if header := klogHeader.FindStringSubmatch(line); header != nil {
		f.written, f.pid = klogTime(header[1], time.Now()), header[2]
	} else if header := etcdHeader.FindStringSubmatch(line); header != nil {
		f.written, _ = time.Parse(time.RFC3339Nano, header[1]) // A time that cannot be read counts as old.
		f.pid = ""
	}
}

// klogTime returns the latest past time that a stamp may mean. It has no year, and
// no zone: that is UTC inside the cluster, and the machine's outside.
func klogTime(stamp string, now time.Time) time.Time {
	var latest time.Time
	for _, zone := range []*time.Location{time.UTC, now.Location()} {
		for year := now.Year() - 1; year <= now.Year()+1; year++ {
			written, err := time.ParseInLocation("2006 0102 15:04:05.000000", strconv.Itoa(year)+" "+stamp, zone)
			if err == nil && !written.After(now) && written.After(latest) {
				latest = written
			}
		}
	}
	return latest
}
