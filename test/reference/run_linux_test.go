//go:build !quick

package reference

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// TestExamplesRun runs the blocks whose captions say so. They share one environment.
func TestExamplesRun(t *testing.T) {
	shell := newExampleShell(t)
	shell.run(t, "seatrial up", "")
	for _, block := range guideBlocks(t) {
		if !runCaption.MatchString(block.caption) {
			continue
		}
		t.Run(block.position(), func(t *testing.T) {
			for _, exchange := range prompt.Split(block.body, -1)[1:] {
				command, shown, _ := strings.Cut(exchange, "\n")
				shell.run(t, command, shown)
			}
		})
	}
}

// TestAnExampleRunsEverySuite holds up the captions of excerpts, which say that a test runs their files.
func TestAnExampleRunsEverySuite(t *testing.T) {
	wholeRun := regexp.MustCompile(`(?m)^\$ seatrial test *(#|$)`)
	runsEverySuite := func(block codeBlock) bool {
		return runCaption.MatchString(block.caption) && wholeRun.MatchString(block.body)
	}
	if !slices.ContainsFunc(guideBlocks(t), runsEverySuite) {
		t.Errorf("no block runs a plain `seatrial test` in %s", exampleProject)
	}
}

var (
	prompt = regexp.MustCompile(`(?m)^\$ `)
	blanks = regexp.MustCompile(`[ \t]+`)
)

// exampleShell runs commands in a copy of the example project, with seatrial on the PATH.
type exampleShell struct {
	dir string
	env []string
}

func newExampleShell(t *testing.T) exampleShell {
	root := t.TempDir()
	// The example's go.mod finds the Go library by a relative path.
	for _, folder := range []string{exampleProject, "sdk/go"} {
		if err := os.CopyFS(filepath.Join(root, folder), os.DirFS(filepath.Join(repository, folder))); err != nil {
			t.Fatal(err)
		}
	}
	shell := exampleShell{dir: filepath.Join(root, exampleProject), env: append(os.Environ(),
		fmt.Sprintf("PATH=%s:%s", filepath.Dir(clustertest.Binary(t)), os.Getenv("PATH")),
		"SEATRIAL_HOME="+t.TempDir(),
		"SEATRIAL_BUILDER=none",
		// The example's own `go test` would first vet the standard library.
		"GOFLAGS="+os.Getenv("GOFLAGS")+" -vet=off",
		// With seatrial's own setting, the example's tests find Kubernetes' client in the build cache.
		"CGO_ENABLED=0",
		// envtest's own limits of 20 s do not hold on an overloaded machine.
		"KUBEBUILDER_CONTROLPLANE_START_TIMEOUT=5m",
		"KUBEBUILDER_CONTROLPLANE_STOP_TIMEOUT=5m",
		// The example reads this variable.
		"REGION=eu",
		// The failures that the guides show must not become annotations of our own CI.
		"GITHUB_ACTIONS=",
	)}
	t.Cleanup(func() {
		shell.run(t, "seatrial down", "")
		// Unpacked images may belong to the users of pods, so that only seatrial can remove them.
		shell.run(t, "seatrial cache prune", "")
	})
	return shell
}

// run expects each line that is shown, in which … stands for any text. The command must fail if, and only if, it shows FAIL.
func (s exampleShell) run(t *testing.T, command, shown string) {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = s.dir
	cmd.Env = s.env
	output, err := cmd.CombinedOutput()
	t.Logf("$ %s\n%s", command, output)
	wantStatus := 0
	if strings.Contains(shown, "FAIL ") {
		wantStatus = 1
	}
	if status := cmd.ProcessState.ExitCode(); status != wantStatus {
		t.Fatalf("got status %d (%v), want %d", status, err, wantStatus)
	}
	output = blanks.ReplaceAll(output, []byte(" "))
	for line := range strings.Lines(shown) {
		pattern := regexp.QuoteMeta(blanks.ReplaceAllString(line, " "))
		if !regexp.MustCompile("(?m)^" + strings.ReplaceAll(pattern, "…", ".*")).Match(output) {
			t.Errorf("the output lacks %q", line)
		}
	}
}
