package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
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

func TestATimeOutEndsChildrenInOtherGroups(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("descendants are found through /proc")
	}
	cmd := Shell("timeout 1h sh -c 'echo started; tail -f /dev/null'; true")
	reader, writer := inheritedPipe(t, cmd)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		bufio.NewScanner(reader).Scan()
		cancel()
	}()
	if err := Run(ctx, cmd); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_ = writer.Close()
	_ = reader.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("a child lives on: %v", err)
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
