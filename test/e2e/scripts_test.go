// Package e2e tests the built binary as a user would, on real clusters.
package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// TestScripts runs testdata/scripts. Each starts with the Go program of
// testdata/app in ./app, and with a home of its own. $REGISTRY and $HOST_PORT are
// servers of this process, on loopback.
func TestScripts(t *testing.T) { runScripts(t, testscript.Params{Dir: "testdata/scripts"}) }

func runScripts(t *testing.T, params testscript.Params, variables ...string) {
	binary := clustertest.Binary(t)
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	shared := append(goVariables(t),
		"REPOSITORY="+repository, "REGISTRY="+startRegistry(t), "HOST_PORT="+startHostServer(t), "SEATRIAL_BUILDER=none")
	testscript.Run(t, testscript.Params{
		Dir:                 params.Dir,
		Files:               params.Files,
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "expand": expand, "serve": serve, "pushchart": pushChart,
		},
		Setup: func(env *testscript.Env) error {
			env.Vars = slices.Concat(env.Vars, shared, variables)
			env.Setenv("PATH", filepath.Dir(binary)+string(filepath.ListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("SEATRIAL_HOME", filepath.Join(env.WorkDir, ".seatrial"))
			env.Defer(func() { stopEnvironments(binary, env) })
			env.Setenv("LISTING", filepath.Join(repository, "test/e2e/testdata/listing.sh"))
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
