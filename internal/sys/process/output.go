package process

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// RunToEndOfOutput is Run, but it then waits until the background children of cmd have closed
// its output too. If ctx ends first they are left running, and open is true. The writers of
// cmd must be safe for concurrent use.
func (g *Group) RunToEndOfOutput(ctx context.Context, cmd *exec.Cmd) (open bool, err error) {
	var copiers sync.WaitGroup
	err = g.runWithPipes(ctx, cmd, &copiers)
	closed := make(chan struct{})
	go func() {
		copiers.Wait()
		close(closed)
	}()
	select {
	case <-closed:
		return false, err
	case <-ctx.Done():
	}
	// Processes that were just killed need a moment to close their ends.
	grace, cancel := loadaware.WithTimeout(context.Background(), outputGrace)
	defer cancel()
	select {
	case <-closed:
		return false, err
	case <-grace.Done():
		return true, err
	}
}

// runWithPipes copies the output of cmd through pipes of our own, which stay open after it has exited.
func (g *Group) runWithPipes(ctx context.Context, cmd *exec.Cmd, copiers *sync.WaitGroup) error {
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		reader, writer, err := os.Pipe()
		if err != nil {
			return err
		}
		defer func() { _ = writer.Close() }()
		destination := *stream
		*stream = writer
		copiers.Go(func() {
			_, _ = io.Copy(destination, reader)
			_ = reader.Close()
		})
	}
	return g.Run(ctx, cmd)
}
