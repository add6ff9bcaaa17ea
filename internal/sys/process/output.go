package process

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// RunToEndOfOutput is Run, but it then waits until the background children of cmd
// have closed its output too. If ctx ends first they are left running, and open
// is set. The writers of cmd must be safe for concurrent use.
func (g *Group) RunToEndOfOutput(ctx context.Context, cmd *exec.Cmd) (open bool, exit error) {
	var copiers sync.WaitGroup
	var ends []*os.File
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		reader, writer, err := os.Pipe()
		if exit = err; err != nil {
			break
		}
		destination := *stream
		copiers.Go(func() {
			_, _ = io.Copy(destination, reader)
			_ = reader.Close()
		})
		*stream, ends = writer, append(ends, writer)
	}
	if exit == nil {
		exit = g.Run(ctx, cmd)
	}
	for _, end := range ends {
		_ = end.Close()
	}
	closed := make(chan struct{})
	go func() {
		copiers.Wait()
		close(closed)
	}()
	select {
	case <-closed:
		return false, exit
	case <-ctx.Done():
	}
	// What was killed has yet to close its end.
	select {
	case <-closed:
		return false, exit
	case <-time.After(outputGrace):
		return true, exit
	}
}
