package daemon_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/sys/reexec"
	"github.com/seatrial/seatrial/internal/sys/watchdog"
)

// As a child, the test's binary is a fake forwarder, which opens no port.
func TestMain(m *testing.M) {
	if _, isChild := reexec.ChildName(); !isChild {
		m.Run()
		return
	}
	parent, _ := reexec.Parent()
	var settings daemon.Settings
	_ = parent.Receive(&settings)
	if len(settings.Forwards) == 0 {
		parent.Fail(errors.New("nothing to forward"))
		return
	}
	listener, err := control.Listen(settings.Dir, daemon.Forwarder.Socket())
	if err != nil {
		panic(err)
	}
	settings.Forwards[0].Port++
	_ = parent.Send(settings.Forwards)
	for {
		conn, _ := listener.Accept()
		if _, err := conn.Read(make([]byte, 1)); err == nil {
			_ = listener.Close()
			os.Exit(0)
		}
		_ = conn.Close()
	}
}

func TestAnyCommandCanFindAndStopADaemon(t *testing.T) {
	settings := daemon.Settings{Dir: t.TempDir(), Forwards: []daemon.Forward{{Port: 8080}}}
	started := daemon.Process{Kind: daemon.Forwarder, Settings: settings}
	var opened []daemon.Forward
	if err := started.Start(t.Context(), &opened); err != nil {
		t.Fatal(err)
	}
	if len(opened) != 1 || opened[0].Address() != "127.0.0.1:8081" {
		t.Errorf("the answer is %+v", opened)
	}
	found := daemon.Process{Kind: daemon.Forwarder, Settings: settings}
	if !found.Running(t.Context()) {
		t.Error("it is not found")
	}
	for range 2 {
		if err := found.Stop(t.Context()); err != nil || found.Running(t.Context()) {
			t.Errorf("Stop returned %v, or the daemon still runs", err)
		}
	}
}

func TestADaemonThatDiedIsAFaultAndOneThatWasStoppedIsNot(t *testing.T) {
	dir := t.TempDir()
	faults := func() string {
		return fmt.Sprint(watchdog.Check(t.Context(), daemon.Processes(t.Context(), dir), time.Minute))
	}
	process := daemon.Process{Kind: daemon.Forwarder, Settings: daemon.Settings{Dir: dir, Forwards: []daemon.Forward{{}}}}
	if err := process.Start(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	if got := faults(); got != "[]" {
		t.Errorf("while it runs: %s", got)
	}
	// It exits behind Stop's back.
	conn, err := control.Dial(t.Context(), dir, daemon.Forwarder.Socket())
	if err != nil {
		t.Fatal(err)
	}
	_, _ = conn.Write([]byte{0})
	_, _ = io.Copy(io.Discard, conn)
	_ = conn.Close()
	if got := faults(); got != "[the forwarder has exited]" {
		t.Errorf("after its death: %s", got)
	}
	if err := process.Stop(t.Context()); err != nil || faults() != "[]" {
		t.Errorf("after Stop: %v, %s", err, faults())
	}
}

func TestADaemonSaysWhyItDidNotStart(t *testing.T) {
	process := daemon.Process{Kind: daemon.Forwarder, Settings: daemon.Settings{Dir: t.TempDir()}}
	if err := process.Start(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "forward did not start: nothing to forward") {
		t.Errorf("Start returned %v", err)
	}
}
