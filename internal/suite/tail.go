package suite

import (
	"bytes"
	"sync"
)

// keptOutput is how much of a test's output its result holds.
const keptOutput = 256 << 10

// Tail is a writer that keeps the end of a test's output. It may be written
// from several goroutines at once.
type Tail struct {
	mu      sync.Mutex
	data    []byte
	dropped bool
}

// Write never fails.
func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data...)
	if len(t.data) > 2*keptOutput {
		t.trim()
	}
	return len(data), nil
}

// String returns what was kept, and says so when that is not everything.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trim()
	if t.dropped {
		return "[earlier output left out]\n" + string(t.data)
	}
	return string(t.data)
}

func (t *Tail) trim() {
	if len(t.data) <= keptOutput {
		return
	}
	kept := t.data[len(t.data)-keptOutput:]
	if _, whole, found := bytes.Cut(kept, []byte("\n")); found && len(whole) > 0 {
		kept = whole
	}
	t.data, t.dropped = bytes.Clone(kept), true
}
