package shim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// Environ returns environ with the variables that lead a command to the shims, and away
// from the real programs. The command will run in the folder dir.
func (s Session) Environ(environ []string, dir string) []string {
	path, _ := process.Lookup(environ, "PATH")
	variables := []string{"PATH=" + s.Bin() + string(filepath.ListSeparator) + path}
	assignments := readAssignments(dir, s.Project)
	var overrides []string
	if s.Has(config.KindShim) {
		kind := filepath.Join(s.Bin(), config.KindShim)
		variables = append(variables, "KUBECONFIG="+s.Kubeconfig(), kindVariable+"="+kind)
		// KIND may also be a resource's kind, or a switch.
		if !slices.ContainsFunc(assignments, func(a assignment) bool { return a.name == "KIND" && !a.namesKind() }) {
			variables = append(variables, "KIND="+kind)
		}
		overrides = kindOverrides(assignments)
	}
	if s.Has(config.DockerShim) {
		variables = append(variables,
			"CONTAINER_TOOL=docker", "KIND_EXPERIMENTAL_PROVIDER=docker", "SEATRIAL_BUILDER=seatrial",
			// This stops a client that is linked into a program, or called by its full path.
			"DOCKER_HOST=unix:///seatrial-shims/have-no-engine.sock", "DOCKER_CONTEXT=")
		overrides = append(overrides, engineOverrides(assignments)...)
	}
	if len(overrides) > 0 {
		flags, _ := process.Lookup(environ, "MAKEFLAGS")
		variables = append(variables, "MAKEFLAGS="+strings.TrimSpace(flags+" "+strings.Join(overrides, " ")))
	}
	return slices.Concat(environ, variables)
}

// UserKubeconfigs returns the default file, and those that this process's KUBECONFIG
// names and that exist. One that does not exist is there for the command to write.
func UserKubeconfigs() []string {
	var files []string
	if home, err := os.UserHomeDir(); err == nil {
		files = append(files, filepath.Join(home, ".kube", "config"))
	}
	for _, file := range filepath.SplitList(os.Getenv("KUBECONFIG")) {
		info, statErr := os.Stat(file)
		absolute, err := filepath.Abs(file)
		if statErr == nil && err == nil && info.Size() > 0 {
			files = append(files, absolute)
		}
	}
	return files
}
