package cri

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// longestRecord is where a line without an end is cut into partial records.
const longestRecord = 16 << 10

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
	if err == nil {
		l.replace(file)
	}
	return err
}

func (l *logFile) replace(file *os.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	closeAll(l.file)
	l.file = file
}

// logStream frames one of a container's streams.
type logStream struct {
	log     *logFile
	name    string
	pending []byte
}

// write keeps back an unfinished line, unless it is long or the last.
func (s *logStream) write(data []byte, last bool) {
	prefix := time.Now().UTC().Format(time.RFC3339Nano) + " " + s.name + " "
	var records []byte
	for s.pending = append(s.pending, data...); len(s.pending) > 0; {
		window := s.pending[:min(len(s.pending), longestRecord)]
		line, _, full := bytes.Cut(window, []byte("\n"))
		if !full && !last && len(window) < longestRecord {
			break
		}
		tag, used := "P ", len(line)
		if full {
			tag, used = "F ", len(line)+1
		}
		records = append(append(append(records, prefix+tag...), line...), '\n')
		s.pending = s.pending[used:]
	}
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	_, _ = s.log.file.Write(records) // a full disk must not stall the container
}
