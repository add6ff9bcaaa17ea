package host

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const (
	kindVariable    = "KIND_EXPERIMENTAL_PROVIDER"
	builderVariable = "SEATRIAL_BUILDER"
	ownProgram      = "github.com/seatrial/seatrial/cmd/seatrial"
)

// kindEngines are the programs that kind can drive, in its order of preference.
var kindEngines = []string{"docker", "nerdctl", "finch", "nerdctl.lima", "podman"}

// KindEngine returns the program that KIND_EXPERIMENTAL_PROVIDER names, or else the first of kind's that answers.
func KindEngine(ctx context.Context) (string, error) {
	switch chosen := os.Getenv(kindVariable); {
	case chosen == "":
	case !slices.Contains(kindEngines, chosen):
		return "", fmt.Errorf("%s is %q; unset it, or set it to one of %s", kindVariable, chosen, strings.Join(kindEngines, ", "))
	case !isOnPath(chosen):
		return "", fmt.Errorf("%s names %s, which is not on the PATH; install it, or unset the variable", kindVariable, chosen)
	default:
		return firstAnswering(ctx, []string{chosen})
	}
	return firstAnswering(ctx, InstalledKindEngines(ctx))
}

// InstalledKindEngines returns those of kind's engines that are on the PATH.
func InstalledKindEngines(ctx context.Context) []string {
	return slices.DeleteFunc(installed(kindEngines...), func(engine string) bool {
		if engine != "docker" || os.Getenv(kindVariable) == engine {
			return false
		}
		// Other engines can be installed under Docker's name, and kind's driver for Docker fails on them.
		version, _ := toolOutput(ctx, exec.Command(engine, "--version"))
		return version != "" && !strings.HasPrefix(version, "Docker version")
	})
}

// Builder returns the program that builds Dockerfiles: SEATRIAL_BUILDER, or else the first of docker and podman that answers.
func Builder(ctx context.Context) (string, error) {
	chosen := os.Getenv(builderVariable)
	switch {
	case chosen == "":
		return firstAnswering(ctx, installed("docker", "podman"))
	case !isOnPath(chosen):
		return "", fmt.Errorf("%s names %s, which is not on the PATH; install it, or unset the variable", builderVariable, chosen)
	case isShim(chosen):
		return "", shimError(chosen)
	}
	return chosen, nil // It may be a script that knows only "build" and "save".
}

func installed(programs ...string) []string {
	return slices.DeleteFunc(slices.Clone(programs), func(program string) bool { return !isOnPath(program) })
}

func isOnPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// isShim reports whether a program is seatrial under another name. It answers an engine's probes, and is none.
func isShim(program string) bool {
	path, err := exec.LookPath(program)
	if err != nil {
		return false
	}
	info, err := buildinfo.ReadFile(path)
	return err == nil && info.Path == ownProgram
}

func shimError(program string) error {
	return fmt.Errorf("%s is seatrial's own shim here, and no engine; leave it out of the shims", program)
}

func firstAnswering(ctx context.Context, engines []string) (string, error) {
	if len(engines) == 0 {
		return "", errors.New("no container engine is on the PATH; install Docker or podman")
	}
	var failures []string
	for _, engine := range engines {
		_, err := askEngine(ctx, engine, "info")
		if err == nil {
			return engine, nil
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		failures = append(failures, err.Error())
	}
	return "", errors.New(strings.Join(failures, "; also, "))
}

// EngineID returns what tells the daemon or store behind a program from others that the
// same program can reach, for example with another DOCKER_HOST. It fails if none answers.
func EngineID(ctx context.Context, engine string) (string, error) {
	format := "{{.ID}}"
	if engine == "podman" {
		format = "{{.Store.GraphRoot}}"
	}
	if id, err := askEngine(ctx, engine, "info", "--format", format); err == nil && id != "" {
		return id, nil
	}
	// With a format, some versions of docker succeed without a daemon. Others may lack the field.
	_, err := askEngine(ctx, engine, "info")
	return "", err
}

func askEngine(ctx context.Context, engine string, args ...string) (string, error) {
	if !isOnPath(engine) {
		return "", fmt.Errorf("%s is not on the PATH", engine)
	}
	if isShim(engine) {
		return "", shimError(engine)
	}
	output, err := toolOutput(ctx, exec.Command(engine, args...))
	if err == nil {
		return output, nil
	}
	remedy := "start its daemon or virtual machine, until `" + engine + " info` succeeds"
	if engine == "docker" && strings.Contains(err.Error(), "permission denied") {
		remedy = "run `sudo usermod -aG docker $USER`, and log in again"
	}
	return "", fmt.Errorf("%s does not answer (%w); %s", engine, err, remedy)
}
