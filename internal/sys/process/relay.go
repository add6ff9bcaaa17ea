package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"syscall"
	"time"
)

// pipeCapacity is the most that a pipe can hold, unless root has enlarged it.
const pipeCapacity = 1 << 20

// relayOutput copies the output of cmd to those of its writers that are not files. os/exec would do that
// too, but it drops what it has not copied when its WaitDelay ends, as happens on a starved machine.
// Call finish once cmd has exited.
func relayOutput(cmd *exec.Cmd) (finish func(), err error) {
	var readers, writers []*os.File
	var copiers sync.WaitGroup
	finish = func() {
		for i, reader := range readers {
			_ = writers[i].Close()
			_ = reader.SetReadDeadline(time.Now().Add(outputGrace)) // It fails if the copy is complete.
		}
		copiers.Wait()
	}
	combined := isSameWriter(cmd.Stdout, cmd.Stderr)
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		destination := *stream
		if _, isFile := destination.(*os.File); isFile || destination == nil {
			continue
		}
		reader, writer, err := os.Pipe()
		if err != nil {
			finish()
			return nil, err
		}
		readers, writers, *stream = append(readers, reader), append(writers, writer), writer
		if combined {
			cmd.Stderr = writer
		}
		copiers.Go(func() { relay(destination, reader) })
	}
	return finish, nil
}

// isSameWriter is false for writers that cannot be compared, such as functions.
func isSameWriter(a, b io.Writer) bool {
	return a != nil && reflect.ValueOf(a).Comparable() && a == b
}

// relay copies until the pipe is closed. If its deadline comes first, it still copies what the pipe holds.
func relay(destination io.Writer, pipe *os.File) {
	defer func() { _ = pipe.Close() }()
	if _, err := io.Copy(destination, pipe); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	rest, size := make([]byte, pipeCapacity), 0
	// The pipe does not block, so this fails if it is empty.
	_ = raw.Control(func(fd uintptr) { size, _ = syscall.Read(int(fd), rest) })
	if size > 0 {
		_, _ = destination.Write(rest[:size])
	}
}
