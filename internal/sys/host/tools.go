package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/sys/process"
)

const toolTimeout = 20 * time.Second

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

// CheckKindEngine checks that the container engine which kind would choose answers.
func CheckKindEngine(ctx context.Context) CheckResult {
	const name, consequence = "engine for kind", "--provider kind cannot be used"
	engines := []string{"docker", "nerdctl", "podman"}
	if chosen := os.Getenv("KIND_EXPERIMENTAL_PROVIDER"); chosen == "docker" || chosen == "podman" {
		engines = []string{chosen}
	}
	engines = slices.DeleteFunc(engines, func(engine string) bool {
		_, err := exec.LookPath(engine)
		return err != nil
	})
	if len(engines) == 0 {
		return unavailable(name, "%s; install Docker or podman", consequence)
	}
	engine := engines[0]
	_, err := toolOutput(ctx, exec.Command(engine, "info"))
	if err == nil {
		return available(name, "%s answers", engine)
	}
	remedy := "start its daemon or virtual machine, until `" + engine + " info` succeeds"
	if engine == "docker" && strings.Contains(err.Error(), "permission denied") {
		remedy = "run `sudo usermod -aG docker $USER`, and log in again"
	}
	if slices.Contains(engines[1:], "podman") {
		remedy += ", or set KIND_EXPERIMENTAL_PROVIDER=podman"
	}
	return unavailable(name, "%s, since %s does not answer (%v); %s", consequence, engine, err, remedy)
}

// toolOutput returns what a command prints. If it fails, the error is the first line of its standard error.
func toolOutput(ctx context.Context, cmd *exec.Cmd) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, toolTimeout, fmt.Errorf("nothing came within %s", toolTimeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := process.Run(ctx, cmd); err != nil {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return "", errors.New(cmp.Or(firstLine, err.Error()))
	}
	return strings.TrimSpace(stdout.String()), nil
}
