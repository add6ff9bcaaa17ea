//go:build !quick

package embedded

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/portforward"
	"github.com/seatrial/seatrial/internal/project/config"
)

func TestAForwardLeavesATakenPortUnlessTheUserChoseIt(t *testing.T) {
	other, err := portforward.Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = other.Close() }()
	taken := other.Addr().(*net.TCPAddr).Port
	if _, err := listenFor(daemon.Forward{Forward: config.Forward{Local: taken}}); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("on the user's port: got %v, want EADDRINUSE", err)
	}
	listener, err := listenFor(daemon.Forward{Port: taken})
	if err != nil {
		t.Fatalf("on its earlier port: %v", err)
	}
	_ = listener.Close()
}

func TestADaemonNoticesThatItsSocketWasReplaced(t *testing.T) {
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
		time.AfterFunc(5*time.Second, func() { _ = os.Rename(later, own) })
		waitUntilReplaced(own, original)
		if got := time.Since(start); got != 6*time.Second {
			t.Errorf("it returned after %s, want at the first check after the change", got)
		}
	})
}
