package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A pipe that the command's children inherit ends only when all of them have.
func inheritedPipe(t *testing.T, cmd *exec.Cmd) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout = writer
	return reader, writer
}

func TestRunEndsWhatIsLeftInTheBackground(t *testing.T) {
	cmd := Shell("tail -f /dev/null & echo done; exit 3")
	reader, writer := inheritedPipe(t, cmd)
	if exit, ok := errors.AsType[*exec.ExitError](Run(t.Context(), cmd)); !ok || exit.ExitCode() != 3 {
		t.Errorf("got %v, want status 3", exit)
	}
	_ = writer.Close()
	if output, _ := io.ReadAll(reader); string(output) != "done\n" {
		t.Errorf("got %q", output)
	}
}

func TestRunReturnsTheCauseOfItsEnd(t *testing.T) {
	cmd := Shell("trap '' TERM INT; echo started; tail -f /dev/null")
	reader, _ := inheritedPipe(t, cmd)
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("enough")
	go func() {
		bufio.NewScanner(reader).Scan()
		cancel(cause)
	}()
	if err := Run(ctx, cmd); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestCommandUsesTheGivenPath(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "mine")); err != nil {
		t.Fatal(err)
	}
	env := []string{"PATH=/bin", "PATH=" + dir}
	if output, err := Command(env, "mine", "-c", "echo $PATH").Output(); err != nil || string(output) != dir+"\n" {
		t.Errorf("got %q, %v", output, err)
	}
	if err := Command(env, "sh").Run(); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a program on another PATH gave %v", err)
	}
}

func TestCommandIgnoresRelativeFoldersOfThePath(t *testing.T) {
	t.Chdir("/")
	if err := Command([]string{"PATH=bin"}, "sh").Run(); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestLookup(t *testing.T) {
	env := []string{"A=1", "AB=2", "A=3=4", "EMPTY="}
	for _, c := range []struct {
		name, value string
		found       bool
	}{{"A", "3=4", true}, {"AB", "2", true}, {"EMPTY", "", true}, {"B", "", false}} {
		if value, found := Lookup(env, c.name); value != c.value || found != c.found {
			t.Errorf("%s: got %q, %t", c.name, value, found)
		}
	}
}

func TestParseStat(t *testing.T) {
	for text, want := range map[string]procStat{
		"12 (sh) S 7 9 9 0 -1\n":       {pid: 12, parent: 7, group: 9},
		"12 (a) R 1 1 (b) S 7 9 9 0\n": {pid: 12, parent: 7, group: 9},
		"12 (sh) S 7":                  {},
		"":                             {},
	} {
		if got, ok := parseStat(text); got != want || ok != (want.pid != 0) {
			t.Errorf("%q: got %+v, %t", text, got, ok)
		}
	}
}

func TestForegroundReturnsTheStatusOfAShell(t *testing.T) {
	for script, want := range map[string]int{"true": 0, "exit 7": 7, "kill -s KILL $$": 137} {
		if status, err := Foreground(t.Context(), Shell(script)); status != want || err != nil {
			t.Errorf("%s: got %d, %v; want %d", script, status, err, want)
		}
	}
	if _, err := Foreground(t.Context(), Command(nil, "absent")); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a program that is not there gave %v", err)
	}
}

func TestForegroundLetsAnInterruptedCommandCleanUp(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := Shell("trap 'exit 42' TERM; tail -f /dev/null & echo started >&3; wait")
	cmd.ExtraFiles = []*os.File{writer}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		bufio.NewScanner(reader).Scan()
		cancel()
	}()
	if status, err := Foreground(ctx, cmd); status != 42 || err != nil {
		t.Errorf("got %d, %v; want the status of the trap", status, err)
	}
}

func TestRunToEndOfOutputWaitsForBackgroundChildren(t *testing.T) {
	group, err := NewGroup()
	if err != nil {
		t.Fatal(err)
	}
	defer group.Kill()
	// The child writes only once its parent has exited and been reaped.
	cmd := Shell("echo early >&2; (while kill -0 $$ 2>/dev/null; do :; done; echo late) &")
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	open, err := group.RunToEndOfOutput(t.Context(), cmd)
	if open || err != nil || stdout.String() != "late\n" || stderr.String() != "early\n" {
		t.Errorf("got %t, %v with the output %q and %q", open, err, &stdout, &stderr)
	}
}

func TestWithoutStderrRestoresIt(t *testing.T) {
	original, during := os.Stderr, ""
	WithoutStderr(func() { during = os.Stderr.Name() })
	if during != os.DevNull || os.Stderr != original {
		t.Errorf("it was %s during the call, and is %s after it", during, os.Stderr.Name())
	}
}
