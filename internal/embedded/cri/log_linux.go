package cri

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// maxRecordSize is where a line without an end is cut into partial records.
const maxRecordSize = 16 << 10

// The kubelet rotates a log of 10 MiB, but looks only every 10 s, in which a container can write gigabytes. So a large
// log makes its container wait, as a slow disk would. If we rotated it sooner, `kubectl logs -f` would skip lines.
const (
	unpacedLogSize = 40 << 20
	// pacedLogRate is in bytes a second. It keeps each wait too short for a probe or a lease to notice.
	pacedLogRate = 1 << 20
	// maxLogSize is reached only if the kubelet is far behind. The container then waits for it.
	maxLogSize = 64 << 20
)

// logFile holds a container's output in the form that the kubelet reads:
// time, stream, F or P for a full or partial line, and the text.
type logFile struct {
	path string

	mu   sync.Mutex
	file *os.File
	size int64
	// draining says that the container has exited, so that little is left to write.
	draining bool
	// resume is closed, and made anew, to end the waits of writers.
	resume chan struct{}
}

func newLogFile(path string) *logFile { return &logFile{path: path, resume: make(chan struct{})} }

// open starts the file, or a new one after the kubelet has rotated it.
func (l *logFile) open() error {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	l.replace(file)
	return nil
}

func (l *logFile) replace(file *os.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	closeAll(l.file)
	l.file, l.size = file, 0
	if info, err := file.Stat(); err == nil {
		l.size = info.Size()
	}
	l.resumeWriters()
}

func (l *logFile) stopPacing() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.draining = true
	l.resumeWriters()
}

func (l *logFile) resumeWriters() {
	close(l.resume)
	l.resume = make(chan struct{})
}

// write returns when the container may go on.
func (l *logFile) write(records []byte) {
	l.mu.Lock()
	count, err := l.file.Write(records)
	if err == nil {
		l.size += int64(count)
	} else if count > 0 {
		_ = l.file.Truncate(l.size) // Half a record would spoil the next one.
	}
	// A full disk must not stall the container.
	isPaced := err == nil && count > 0 && !l.draining && l.size > unpacedLogSize
	isAtLimit, resume := l.size >= maxLogSize, l.resume
	l.mu.Unlock()
	if !isPaced {
		return
	}
	var paid <-chan time.Time
	if !isAtLimit {
		paid = time.After(time.Duration(count) * time.Second / pacedLogRate)
	}
	select {
	case <-paid:
	case <-resume:
	}
}

// logStream cuts one of a container's streams into records.
type logStream struct {
	log     *logFile
	name    string
	pending []byte
}

// write logs data. Last says that the stream has ended.
func (s *logStream) write(data []byte, last bool) {
	s.log.write(s.records(time.Now(), data, last))
}

// records keeps back an unfinished line, unless it is long or the last.
func (s *logStream) records(now time.Time, data []byte, last bool) []byte {
	prefix := now.UTC().Format(time.RFC3339Nano) + " " + s.name + " "
	s.pending = append(s.pending, data...)
	var records []byte
	for len(s.pending) > 0 {
		window := s.pending[:min(len(s.pending), maxRecordSize)]
		line, _, full := bytes.Cut(window, []byte("\n"))
		if !full && !last && len(window) < maxRecordSize {
			break
		}
		tag, used := "P ", len(line)
		if full {
			tag, used = "F ", len(line)+1
		}
		records = append(records, prefix+tag...)
		records = append(records, line...)
		records = append(records, '\n')
		s.pending = s.pending[used:]
	}
	return records
}
