package process

import (
	"os"
	"sync"
)

var stderrMu sync.Mutex

// WithoutStderr runs a library's code that prints to os.Stderr and has no option to stop that.
// It replaces os.Stderr for the whole process, so do not start a command with os.Stderr meanwhile.
// The report is not affected, since it keeps the real file.
func WithoutStderr(work func()) {
	stderrMu.Lock()
	defer stderrMu.Unlock()
	if discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		stderr := os.Stderr
		os.Stderr = discard
		defer func() {
			os.Stderr = stderr
			_ = discard.Close()
		}()
	}
	work()
}
