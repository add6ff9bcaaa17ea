package command

import (
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/seatrial/seatrial/internal/sys/process"
	"github.com/seatrial/seatrial/internal/version"
)

// command returns the suite's shell, for an envtest suite behind `seatrial envtest --`.
func (r *commandRun) command(env []string) (*exec.Cmd, error) {
	shell := process.Script(env, r.spec.Shell, r.spec.Run)
	if !r.spec.Envtest {
		return shell, nil
	}
	// This binary need not be on the PATH.
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := []string{"envtest"}
	if _, err := version.Embedded(r.kubernetes); err != nil {
		// Another provider may run a version that cannot be emulated.
		r.warn(fmt.Sprintf("%v, so envtest gets %s", err, version.Kubernetes()))
	} else if r.kubernetes != "" {
		args = append(args, "--kubernetes", r.kubernetes)
	}
	return process.Command(env, self, slices.Concat(args, []string{"--"}, shell.Args)...), nil
}
