package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// finished is a command that succeeded.
type finished struct {
	seconds float64
	// peakMB is the most resident memory that it had.
	peakMB float64
}

// execute fails unless the command succeeds and prints proof.
func execute(ctx context.Context, dir, proof, program string, args ...string) (result finished, err error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Cancel = dir, func() error { return cmd.Process.Signal(os.Interrupt) }
	var output []byte
	result.seconds, err = timed(func() (err error) {
		output, err = cmd.CombinedOutput()
		return err
	})
	if err != nil {
		return result, fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	if !strings.Contains(string(output), proof) {
		return result, fmt.Errorf("%s: it did not print %q\n%s", cmd, proof, output)
	}
	result.peakMB = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
	return result, nil
}

// timing is a contender that is one command.
func timing(name, dir, proof, program string, args ...string) contender {
	return contender{name, func(ctx context.Context) (float64, error) {
		result, err := execute(ctx, dir, proof, program, args...)
		return result.seconds, err
	}}
}

// project returns a new folder whose seatrial.yaml has these lines.
func (b *bench) project(lines string) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "project-")
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, "seatrial.yaml"), []byte("apiVersion: seatrial/v1\n"+lines), 0o600)
}

// whileUp does work on a folder's environment, and returns the seconds that `up` took.
func (b *bench) whileUp(ctx context.Context, dir string, work func() error, flags ...string) (seconds float64, err error) {
	// Even a failed `up` may leave a cluster.
	defer func() {
		_, downErr := execute(context.WithoutCancel(ctx), dir, "", b.seatrial, "down")
		err = errors.Join(err, downErr)
	}()
	up, err := execute(ctx, dir, "start cluster", b.seatrial, append([]string{"up"}, flags...)...)
	if err != nil {
		return 0, err
	}
	return up.seconds, work()
}
