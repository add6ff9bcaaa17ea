//go:build !quick

package embedded

import (
	"errors"
	"net"
	"syscall"
	"testing"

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
