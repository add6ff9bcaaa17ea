package process

import (
	"os"
	"sync"
)

var silencing sync.Mutex

// WithoutStderr runs a library's code that prints to os.Stderr and has no option to stop that.
// Calls take turns. Start no command with os.Stderr meanwhile; the report keeps the real one.
func WithoutStderr(work func()) {
	silencing.Lock()
	defer silencing.Unlock()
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
