package event

import (
	"bytes"
	"io"
	"sync"
)

// maxLineLength bounds the memory held for a command that never ends its line.
const maxLineLength = 64 << 10

// Lines returns a writer that emits an Output for each line written to it.
// Close emits a last line that has no newline.
func (emit Sink) Lines(source string) io.WriteCloser {
	return &lineWriter{emit: emit, source: source}
}

type lineWriter struct {
	emit    Sink
	source  string
	mu      sync.Mutex
	pending []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(data) {
		w.pending = append(w.pending, piece...)
		if piece[len(piece)-1] == '\n' || len(w.pending) >= maxLineLength {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) > 0 {
		w.flush()
	}
	return nil
}

func (w *lineWriter) flush() {
	w.emit(Output{Source: w.source, Line: string(bytes.TrimRight(w.pending, "\r\n"))})
	w.pending = w.pending[:0]
}
