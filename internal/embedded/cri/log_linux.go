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

// logFile holds a container's output in the form that the kubelet reads:
// time, stream, F or P for a full or partial line, and the text.
type logFile struct {
	path string

	mu   sync.Mutex
	file *os.File
}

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
	l.file = file
}

func (l *logFile) write(records []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.file.Write(records) // A full disk must not stall the container.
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
