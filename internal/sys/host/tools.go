package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/sys/loadaware"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// toolTimeout only bounds a hang. A busy machine must not make one engine give way to the next.
const toolTimeout = time.Minute

// CheckGo checks the toolchain that builds images.
func CheckGo(ctx context.Context) CheckResult {
	const consequence = `images from "go" cannot be built`
	path, err := exec.LookPath("go")
	if err != nil {
		return unavailable("go", "%s; install Go from https://go.dev/dl", consequence)
	}
	cmd := exec.Command(path, "env", "GOVERSION")
	// A go.mod nearby could make it download another toolchain.
	cmd.Env = append(os.Environ(), "GOTOOLCHAIN=local")
	version, err := toolOutput(ctx, cmd)
	if err != nil {
		return unavailable("go", "%s, since %s fails: %v; install Go again from https://go.dev/dl", consequence, path, err)
	}
	return available("go", "%s, %s", path, version)
}

// CheckKindEngine checks that kind has a container engine that answers.
func CheckKindEngine(ctx context.Context) CheckResult {
	const name = "engine for kind"
	engine, err := KindEngine(ctx)
	if err != nil {
		return unavailable(name, "--provider kind cannot be used, since %v", err)
	}
	return available(name, "%s answers", engine)
}

// toolOutput returns what a command prints. If it fails, the error is the first line of its standard error.
func toolOutput(ctx context.Context, cmd *exec.Cmd) (string, error) {
	ctx, cancel := loadaware.WithTimeoutCause(ctx, toolTimeout, fmt.Errorf("nothing came within %s", toolTimeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := process.Run(ctx, cmd); err != nil {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return "", errors.New(cmp.Or(firstLine, err.Error()))
	}
	return strings.TrimSpace(stdout.String()), nil
}
