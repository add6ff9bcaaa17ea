package cri

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
)

// runFakeLauncher sends a spec to a launcher that answers with a terminal, if that is not nil, and then a message.
func runFakeLauncher(t *testing.T, terminal *os.File, message string) (*os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	ours, theirs := os.NewFile(uintptr(fds[0]), "launcher"), os.NewFile(uintptr(fds[1]), "runtime")
	defer closeAll(ours)
	var launcher sync.WaitGroup
	defer launcher.Wait()
	launcher.Go(func() {
		defer closeAll(theirs)
		var spec launch.Spec
		if err := json.NewDecoder(theirs).Decode(&spec); err != nil || spec.Task != launch.Exec {
			t.Errorf("the launcher got %+v, %v", spec, err)
		}
		if terminal != nil {
			_ = unix.Sendmsg(fds[1], []byte{0}, unix.UnixRights(int(terminal.Fd())), nil, 0)
		}
		_, _ = theirs.WriteString(message)
	})
	return sendSpec(ours, launch.Spec{Task: launch.Exec})
}

func TestTheLaunchersOutcome(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "terminal"))
	must(t, err)
	defer closeAll(file)
	for _, sent := range []*os.File{nil, file} {
		for message, want := range map[string]string{"": "<nil>", "x": "x", "exec: not found": "exec: not found"} {
			terminal, err := runFakeLauncher(t, sent, message)
			if fmt.Sprint(err) != want || (terminal == nil) != (sent == nil) {
				t.Errorf("%q with the terminal %v: got %v, %v", message, sent, terminal, err)
			}
			closeAll(terminal)
		}
	}
}

func TestAProbesOutputIsCutWithoutFailingIt(t *testing.T) {
	var buffer limitedBuffer
	for _, size := range []int{maxProbeOutput - 1, 5, 5} {
		if n, err := buffer.Write(make([]byte, size)); n != size || err != nil {
			t.Errorf("writing %d bytes: got %d, %v", size, n, err)
		}
	}
	if got := buffer.kept.Len(); got != maxProbeOutput {
		t.Errorf("kept %d bytes, want %d", got, maxProbeOutput)
	}
}
