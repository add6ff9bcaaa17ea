// Package e2e tests the built binary as a user would, on real clusters.
package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// TestScripts runs testdata/scripts. Each starts with the Go program of
// testdata/app in ./app, and with a home of its own. $REGISTRY and $HOST_PORT are
// servers of this process, on loopback.
func TestScripts(t *testing.T) {
	binary := clustertest.Binary(t)
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	shared := append(goVariables(t), "REPOSITORY="+repository, "REGISTRY="+startRegistry(t), "HOST_PORT="+startHostServer(t), "SEATRIAL_BUILDER=none")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/scripts",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "expand": expand},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, shared...)
			env.Setenv("PATH", filepath.Dir(binary)+string(filepath.ListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("SEATRIAL_HOME", filepath.Join(env.WorkDir, ".seatrial"))
			env.Defer(func() { stopEnvironments(binary, env) })
			return os.CopyFS(filepath.Join(env.WorkDir, "app"), os.DirFS("testdata/app"))
		},
	})
}

// goVariables lets builds under another HOME use the caches that are warm.
func goVariables(t *testing.T) []string {
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS"}
	output, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range strings.Split(string(output), "\n")[:len(names)] {
		names[i] += "=" + value
	}
	return names
}

// exits runs a command that must end with a status: exits STATUS COMMAND [ARG...]
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// expand fills in the variables in files: expand FILE...
func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o600))
	}
}

func stopEnvironments(binary string, env *testscript.Env) {
	projects, _ := filepath.Glob(filepath.Join(env.WorkDir, "*"))
	for _, project := range append(projects, env.WorkDir) {
		if info, err := os.Stat(project); err == nil && info.IsDir() {
			down := exec.Command(binary, "down", project)
			down.Env = env.Vars
			_ = down.Run()
		}
	}
}
