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

const answerLimit = 20 * time.Second

// CheckGo checks the toolchain that builds images.
func CheckGo(ctx context.Context) CheckResult {
	const lacking = `images from "go" cannot be built`
	path, err := exec.LookPath("go")
	if err != nil {
		return CheckResult{Name: "go", Detail: lacking + "; install Go from https://go.dev/dl"}
	}
	cmd := exec.Command(path, "env", "GOVERSION")
	// A go.mod nearby could make it download another toolchain.
	cmd.Env = append(os.Environ(), "GOTOOLCHAIN=local")
	version, err := ask(ctx, cmd)
	if err != nil {
		return CheckResult{Name: "go", Detail: fmt.Sprintf("%s, since %s fails: %v; install Go again from https://go.dev/dl", lacking, path, err)}
	}
	return CheckResult{Name: "go", Available: true, Detail: path + ", " + version}
}

// CheckKindEngine checks that the container engine which kind would choose answers.
func CheckKindEngine(ctx context.Context) CheckResult {
	const name, lacking = "engine for kind", "--provider kind cannot be used"
	engines := []string{"docker", "nerdctl", "podman"}
	if chosen := os.Getenv("KIND_EXPERIMENTAL_PROVIDER"); chosen == "docker" || chosen == "podman" {
		engines = []string{chosen}
	}
	engines = slices.DeleteFunc(engines, func(engine string) bool {
		_, err := exec.LookPath(engine)
		return err != nil
	})
	if len(engines) == 0 {
		return CheckResult{Name: name, Detail: lacking + "; install Docker or podman"}
	}
	engine := engines[0]
	_, err := ask(ctx, exec.Command(engine, "info"))
	if err == nil {
		return CheckResult{Name: name, Available: true, Detail: engine + " answers"}
	}
	remedy := "start its daemon or virtual machine, until `" + engine + " info` succeeds"
	if engine == "docker" && strings.Contains(err.Error(), "permission denied") {
		remedy = "run `sudo usermod -aG docker $USER`, and log in again"
	}
	if slices.Contains(engines[1:], "podman") {
		remedy += ", or set KIND_EXPERIMENTAL_PROVIDER=podman"
	}
	return CheckResult{Name: name, Detail: fmt.Sprintf("%s, since %s does not answer (%v); %s", lacking, engine, err, remedy)}
}

// ask returns a command's output, or its first complaint.
func ask(ctx context.Context, cmd *exec.Cmd) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit, fmt.Errorf("nothing came within %s", answerLimit))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := process.Run(ctx, cmd); err != nil {
		complaint, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return "", errors.New(cmp.Or(complaint, err.Error()))
	}
	return strings.TrimSpace(stdout.String()), nil
}
