package process

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Command is exec.Command with env as the environment, and with the program
// looked for on the PATH of env, not on our own.
func Command(env []string, program string, args ...string) *exec.Cmd {
	cmd := &exec.Cmd{Path: program, Args: append([]string{program}, args...), Env: env}
	if strings.Contains(program, "/") {
		return cmd
	}
	path, _ := Lookup(env, "PATH")
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			cmd.Path = found
			return cmd
		}
	}
	cmd.Err = &exec.Error{Name: program, Err: exec.ErrNotFound}
	return cmd
}

// Lookup returns a variable of env. If a name is there more than once, the last entry wins.
func Lookup(env []string, name string) (string, bool) {
	for _, entry := range slices.Backward(env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value, true
		}
	}
	return "", false
}
