package watchdog

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestSumUp(t *testing.T) {
	for letters, want := range map[string]state{
		"": unknown, "Z": gone, "ZS": asleep, "TTD": stopped, "tt": stopped, "SDR": runnable, "SDS": waitingForDisk, "DDD": asleep,
	} {
		if got := sumUp(letters); got != want {
			t.Errorf("%q: got %d, want %d", letters, got, want)
		}
	}
}

func TestARealProcessIsStoppedAndGoesOn(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	pid := cmd.Process.Pid
	_ = cmd.Process.Signal(syscall.SIGSTOP)
	if _, err := syscall.Wait4(pid, nil, syscall.WUNTRACED, nil); err != nil {
		t.Fatal(err)
	}
	children := Children(os.Getpid())
	if len(children) != 1 || children[0].PID != pid || !slices.Equal(children[0].Args, cmd.Args) {
		t.Errorf("the children are %+v", children)
	}
	processes := []Process{{Name: "sh", PID: pid}}
	if faults := Check(t.Context(), processes, tick); !slices.Equal(faults, []Fault{{Name: "sh", PID: pid, Condition: Stopped}}) {
		t.Errorf("stopped, it has the faults %v", faults)
	}
	_ = cmd.Process.Signal(syscall.SIGCONT)
	if faults := Check(t.Context(), processes, time.Second); len(faults) > 0 {
		t.Errorf("resumed, it has the faults %v", faults)
	}
}
