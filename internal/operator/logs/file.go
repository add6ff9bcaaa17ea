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

const fileCheck = 200 * time.Millisecond

var (
	klogHeader = regexp.MustCompile(`^[IWEF](\d{4} [\d:.]{15}) +(\d+) `)
	etcdHeader = regexp.MustCompile(`^\{"level":"\w+","ts":"([^"]+)"`)
)

// AnyProcess accepts a whole file.
func AnyProcess(string) bool { return true }

// OutsideCluster picks cert-manager out of an embedded cluster's log. The control
// plane and the nodes are each the first process of a namespace.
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
	log := &fileLog{lines: bufio.NewReader(file), accept: accept, since: options.since()}

	var last []string
	err = log.read(func(line string) {
		if options.Tail < 0 {
			emit(event.LogLine{Line: line})
		} else if last = append(last, line); len(last) > options.Tail {
			last = last[1:]
		}
	})
	for _, line := range last {
		emit(event.LogLine{Line: line})
	}
	for err == nil && options.Follow {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(fileCheck):
		}
		// A process that starts again empties its log.
		if info, err := file.Stat(); err == nil && info.Size() < log.consumed {
			_, _ = file.Seek(0, io.SeekStart)
			log.consumed, log.partial = 0, ""
		}
		err = log.read(func(line string) { emit(event.LogLine{Line: line}) })
	}
	return err
}

type fileLog struct {
	lines    *bufio.Reader
	accept   func(pid string) bool
	since    time.Time
	consumed int64
	// partial waits for its end, without which a secret in it would not be known.
	partial string
	// pid and written are of the last header. A line with none continues that entry.
	pid     string
	written time.Time
}

func (f *fileLog) read(see func(line string)) error {
	for {
		piece, err := f.lines.ReadString('\n')
		f.partial, f.consumed = f.partial+piece, f.consumed+int64(len(piece))
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line := strings.TrimSuffix(f.partial, "\n")
		if header := klogHeader.FindStringSubmatch(line); header != nil {
			f.written, f.pid = klogTime(header[1], time.Now()), header[2]
		} else if header := etcdHeader.FindStringSubmatch(line); header != nil {
			f.written, _ = time.Parse(time.RFC3339Nano, header[1])
			f.pid = ""
		}
		if f.partial = ""; f.accept(f.pid) && !f.written.Before(f.since) {
			see(line)
		}
	}
}

// klogTime returns the latest past time that a stamp may mean. It has no year, and
// no zone: that is UTC inside the cluster, and the machine's outside.
func klogTime(stamp string, now time.Time) (latest time.Time) {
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
