package envtest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// suiteVariable makes this test binary a user's suite, which finds its servers as envtest does.
const suiteVariable = "SEATRIAL_TEST_SUITE"

// runSuite never calls Stop.
func runSuite(behaviour string) int {
	environment := newEnvironment()
	environment.BinaryAssetsDirectory = "bin/k8s/absent"
	// The API server logs much, to a pipe that only this process reads.
	environment.ControlPlane.APIServer.Err = io.Discard
	environment.ControlPlane.APIServer.Configure().Set("v", "3")
	if _, err := environment.Start(); err != nil {
		fmt.Println(err)
		return 1
	}
	fmt.Println("started")
	if behaviour == "wait" {
		time.Sleep(hangLimit)
	}
	return 7
}

func testBinary(t *testing.T) string {
	path, err := os.Executable()
	check(t, err)
	return path
}

// asSuite returns the temporary folder that cmd gets.
func asSuite(t *testing.T, cmd *exec.Cmd, behaviour string) string {
	temporary := t.TempDir()
	cmd.Env = append(cmd.Environ(), suiteVariable+"="+behaviour, "TMPDIR="+temporary)
	return temporary
}

func serverFolders(temporary string) []string {
	folders, _ := filepath.Glob(filepath.Join(temporary, "k8s_test_framework_*"))
	return folders
}

func TestThePrefixOutranksAMakefileAndEndsWhatTheSuiteLeft(t *testing.T) {
	t.Parallel()
	const recipe = `test "$ENVTEST_USE_ENV" && test -x "$KUBEBUILDER_ASSETS/kubectl" && KUBEBUILDER_ASSETS=/absent "$0"`
	cmd := seatrial(t, "--", "sh", "-c", recipe, testBinary(t))
	temporary := asSuite(t, cmd, "leave")
	output, _ := cmd.CombinedOutput()
	if status := cmd.ProcessState.ExitCode(); status != 7 || !strings.HasPrefix(string(output), "started\n") {
		t.Errorf("exit status %d, with %s", status, output)
	}
	if left := serverFolders(temporary); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestNothingOutlivesAKilledSuite(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(testBinary(t))
	temporary := asSuite(t, cmd, "wait")
	cmd.Env = append(cmd.Env, "KUBEBUILDER_ASSETS="+printPath(t), "KUBEBUILDER_ATTACH_CONTROL_PLANE_OUTPUT=true")
	// The servers share this pipe, so it ends when both have exited.
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	defer func() { _ = cmd.Wait() }()
	line, _ := bufio.NewReader(output).ReadString('\n')
	before := serverFolders(temporary)
	check(t, cmd.Process.Signal(syscall.SIGKILL))
	_, _ = io.Copy(io.Discard, output)
	if left := serverFolders(temporary); line != "started\n" || len(before) != 2 || len(left) > 0 {
		t.Errorf("the suite said %q, had %q and left %q", line, before, left)
	}
}

func TestTheServersErrorIsShown(t *testing.T) {
	t.Parallel()
	cmd := seatrial(t, "--", "sh", "-c", `"$TEST_ASSET_KUBE_APISERVER" --no-such-flag 2>/dev/null`)
	output, _ := cmd.CombinedOutput()
	if want := "warning: kube-apiserver failed: unknown flag: --no-such-flag\n"; string(output) != want {
		t.Errorf("the output is %q", output)
	}
}

func TestStatusesAndMessages(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		args, says string
		status     int
	}{
		{"--controllers gc,namespce --print-path", "did you mean \"namespace\"?\nthe controllers are: gc, ", 2},
		{"--kubernetes 1.20 -- true", "use the binaries of setup-envtest", 2},
		{"make test", "put the command after --", 2},
		{"--print-path -- true", "takes no command", 2},
		{"-- no-such-program", "cannot run the command", 127},
		{"-- true", "no test started seatrial's API server", 0},
	} {
		cmd := seatrial(t, strings.Fields(c.args)...)
		output, _ := cmd.CombinedOutput()
		if status := cmd.ProcessState.ExitCode(); status != c.status || !strings.Contains(string(output), c.says) {
			t.Errorf("%s: exit status %d, with %s", c.args, status, output)
		}
	}
}

// envtest passes these two flags only if the help lists them.
func TestTheSavedHelpIsTheServersOwn(t *testing.T) {
	t.Parallel()
	assets := printPath(t)
	for server, listed := range map[string]string{"etcd": "--unsafe-no-fsync", "kube-apiserver": "--secure-port"} {
		help, err := exec.Command(filepath.Join(assets, server), "--help").Output()
		if err != nil || !strings.Contains(string(help), listed) || strings.Contains(string(help), "--insecure-port") {
			t.Errorf("%s --help: %v\n%s", server, err, help)
		}
	}
}
