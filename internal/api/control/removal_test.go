package control

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestAReplacedSocketCountsAsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		own, later := filepath.Join(dir, "own"), filepath.Join(dir, "later")
		if err := errors.Join(os.WriteFile(own, nil, 0o600), os.WriteFile(later, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		original, err := os.Stat(own)
		if err != nil {
			t.Fatal(err)
		}
		// The clock is synctest's fake one.
		start := time.Now()
		time.AfterFunc(5500*time.Millisecond, func() { _ = os.Rename(later, own) })
		AwaitRemoval(own, original)
		if got := time.Since(start); got != 6*time.Second {
			t.Errorf("it returned after %s, want at the first check after the change", got)
		}
	})
}
