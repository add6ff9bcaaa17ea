package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var passedTest = regexp.MustCompile(`^PASS \S+ +(\S+)`)

// background is a seatrial command that runs while it is measured.
type background struct {
	cmd   *exec.Cmd
	lines *bufio.Scanner
}

func (b *bench) startInBackground(ctx context.Context, dir string, args ...string) (background, error) {
	cmd := exec.CommandContext(ctx, b.seatrial, args...)
	cmd.Dir, cmd.Cancel = dir, func() error { return cmd.Process.Signal(os.Interrupt) }
	output, err := cmd.StdoutPipe()
	if err != nil {
		return background{}, err
	}
	cmd.Stderr = cmd.Stdout
	return background{cmd, bufio.NewScanner(output)}, cmd.Start()
}

// await returns the next line that has a text.
func (c background) await(text string) (string, error) {
	var output strings.Builder
	for c.lines.Scan() {
		if strings.Contains(c.lines.Text(), text) {
			return c.lines.Text(), nil
		}
		output.WriteString(c.lines.Text() + "\n")
	}
	return "", fmt.Errorf("%s ended before it said %q\n%s", c.cmd, text, &output)
}

func (c background) stop() {
	_ = c.cmd.Process.Signal(os.Interrupt)
	_, _ = c.await("\n") // No line has that, so this reads them all.
	_ = c.cmd.Wait()
}

// appendTo changes a file of the scaffold, which run.sh restores.
func (b *bench) appendTo(name, text string) error {
	path := filepath.Join(b.scaffold, name)
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(content, text...), 0o600)
}

// save times a watch on a Kubebuilder scaffold, from a comment in a test to that test's result.
func (b *bench) save(ctx context.Context) ([]row, error) {
	watch, err := b.startInBackground(ctx, b.scaffold, "test", "--watch", "--suite=test/chainsaw")
	if err != nil {
		return nil, err
	}
	defer watch.stop()
	var own series
	edit := func(context.Context) (float64, error) {
		if _, err := watch.await("waiting for changes"); err != nil {
			return 0, err
		}
		return timed(func() error {
			if err := b.appendTo("test/chainsaw/samples/chainsaw-test.yaml", "# edited\n"); err != nil {
				return err
			}
			line, err := watch.await("PASS ")
			if err != nil {
				return err
			}
			took, err := time.ParseDuration(passedTest.FindStringSubmatch(line)[1])
			own = append(own, took.Seconds())
			return err
		})
	}
	all, rows, err := b.inTurn(ctx, contender{"from the save to the result", edit})
	if err != nil {
		return nil, err
	}
	return append(rows, own.row("the test itself", "s"), beyond("the test", all[0], own, 0.5)), nil
}

// onHost times a test after an edit to the scaffold's reconciler, while `go run` is in the operator's place.
func (b *bench) onHost(ctx context.Context) ([]row, error) {
	operator, err := b.startInBackground(ctx, b.scaffold, "run", "--instead-of=operator", "--", "go", "run", "./cmd")
	if err != nil {
		return nil, err
	}
	if _, err := operator.await("Starting workers"); err != nil {
		return nil, err
	}
	defer operator.stop()
	afterEdit := func(c contender) contender {
		return contender{c.name, func(ctx context.Context) (float64, error) {
			edit := fmt.Sprintf("\nfunc init() { println(%d) }\n", time.Now().UnixNano())
			if err := b.appendTo("internal/controller/greeting_controller.go", edit); err != nil {
				return 0, err
			}
			return c.run(ctx)
		}}
	}
	all, rows, err := b.inTurn(ctx,
		afterEdit(timing("seatrial test", b.scaffold, "was started again", b.seatrial, "test", "--suite=test/chainsaw")),
		// `go run` leaves out the debugging information too.
		afterEdit(timing("go build", b.scaffold, "", "go", "build", "-ldflags=-s -w", "-o", filepath.Join(b.dir, "manager"), "./cmd")),
		timing("the prepare command", b.scaffold, "", "make", "manifests", "generate"))
	if err != nil {
		return nil, err
	}
	return append(rows, beyond("the build", all[0], all[1], 1)), nil
}
