package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// patienceMillis only bounds a wait that would never end.
const patienceMillis = 60_000

// The suite creates a cluster of its own, leaves a process in the background, and says when it is running.
const busyProject = `apiVersion: seatrial/v1
images: [{name: example.com/app, go: %[1]s/app}]
components:
  - {name: cert-manager, builtin: cert-manager}
  - {name: server, manifests: [%[1]s/server.yaml]}
tests: [{name: busy, shims: [kind], run: 'kind create cluster -q || exit; tail -f /dev/null & echo started; wait'}]
`

func TestNothingIsLeftBehind(t *testing.T) {
	for name, c := range map[string]struct {
		after, victim string
		signal        syscall.Signal
		status        int
	}{
		"Ctrl-C in a test":        {after: "busy | started", signal: syscall.SIGINT, status: 130},
		"Ctrl-C while installing": {after: "start cluster", signal: syscall.SIGINT, status: 130},
		"SIGKILL":                 {after: "busy | started", signal: syscall.SIGKILL, status: -1},
		"SIGKILL of everything":   {after: "busy | started", victim: "seatrial:supervisor", signal: syscall.SIGKILL, status: -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			cmd := startBusyProject(t, home, c.after)
			tree := descendants(t, cmd.Process.Pid)
			if len(tree) < 3 {
				t.Fatalf("found only %v beneath seatrial", tree)
			}
			signalByName(tree, c.victim, c.signal)
			_ = cmd.Process.Signal(c.signal)
			_ = cmd.Wait()
			if cmd.ProcessState.ExitCode() != c.status {
				t.Errorf("%v, want status %d", cmd.ProcessState, c.status)
			}
			wantAllToExit(t, tree)
			if mounts, _ := os.ReadFile("/proc/self/mountinfo"); strings.Contains(string(mounts), home) {
				t.Errorf("a mount is left:\n%s", mounts)
			}
			if c.victim != "" {
				runNextCommand(t, home)
			}
			if left, _ := filepath.Glob(home + "/state/throwaway/*"); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
		})
	}
}

// runNextCommand stands for whatever the user does after a kill.
func runNextCommand(t *testing.T, home string) {
	cmd := exec.Command(clustertest.Binary(t), "down", home)
	cmd.Env = append(os.Environ(), "SEATRIAL_HOME="+home)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("down: %v\n%s", err, output)
	}
}

func signalByName(processes []watched, name string, signal syscall.Signal) {
	for _, p := range processes {
		if p.name == name {
			_ = unix.PidfdSendSignal(p.fd, signal, nil, 0)
		}
	}
}

// wantAllToExit kills the processes that do not exit.
func wantAllToExit(t *testing.T, processes []watched) {
	t.Helper()
	for _, p := range processes {
		if !p.exits() {
			t.Errorf("%s is still running", p.name)
			_ = unix.PidfdSendSignal(p.fd, syscall.SIGKILL, nil, 0)
		}
	}
}

// startBusyProject returns once seatrial's progress has shown a text.
func startBusyProject(t *testing.T, home, until string) *exec.Cmd {
	testdata, _ := filepath.Abs("testdata")
	if err := os.WriteFile(filepath.Join(home, "seatrial.yaml"), fmt.Appendf(nil, busyProject, testdata), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(clustertest.Binary(t), "test", home)
	cmd.Env = append(os.Environ(), "SEATRIAL_HOME="+home)
	progress, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		t.Log(lines.Text())
		if strings.Contains(lines.Text(), until) {
			go func() { _, _ = io.Copy(io.Discard, progress) }()
			return cmd
		}
	}
	t.Fatalf("seatrial ended before it said %q", until)
	return nil
}

// watched is a process held by a descriptor, so that its id cannot be reused.
type watched struct {
	name string
	fd   int
}

func (p watched) exits() bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLIN}}, patienceMillis)
		if !errors.Is(err, unix.EINTR) {
			return ready == 1
		}
	}
}

func descendants(t *testing.T, parent int) []watched {
	var found []watched
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, _ := os.ReadFile(path); !strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		fd, err := unix.PidfdOpen(pid, 0)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = unix.Close(fd) })
		arguments, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
		name, _, _ := strings.Cut(string(arguments), "\x00")
		found = append(append(found, watched{name, fd}), descendants(t, pid)...)
	}
	return found
}
