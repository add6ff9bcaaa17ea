package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

// webhookPort is below the range that the kernel hands out, and no other test uses it.
const webhookPort = "19443"

const hookProject = `apiVersion: seatrial/v1
images: [{name: example.com/app, go: TESTDATA/app}]
components: [{name: cert-manager, builtin: cert-manager}, {name: hook, manifests: hook.yaml}]
tests:
  - name: admission
    run: kubectl create secret generic s --dry-run=server -o 'jsonpath={.metadata.annotations}' | grep seen
`

// newHookSite returns one whose environment is up, with a webhook. It has that program for this machine as ./app.
func newHookSite(t *testing.T) *site {
	s := newSite(t)
	s.project(".", hookProject)
	for _, file := range must(txtar.ParseFile("testdata/scripts/webhook.txtar")).Files {
		if file.Name == "hook.yaml" {
			s.write(file.Name, strings.Replace(string(file.Data), "[webhook, 3s]", "[webhook, 0s], env: [{name: COLOUR, value: blue}]", 1))
		}
	}
	if output, err := exec.Command("go", "build", "-C", "testdata/app", "-o", filepath.Join(s.dir, "app")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s.run("up")
	return s
}

// wantOwnPod uses exec, which only a real container answers.
func (s *site) wantOwnPod() {
	s.Helper()
	const script = "until kubectl exec -n hooks deployment/hook -- /app inspect; do :; done"
	s.start("run", "--", "timeout", "2m", "sh", "-c", script).ends(0, "program=/app")
}

func TestACommandTakesADeploymentsPlace(t *testing.T) {
	t.Parallel()
	s := newHookSite(t)
	insteadOf := func(name string, args ...string) *invocation {
		return s.start(append([]string{"run", "--instead-of", name, "--map-port=9443=" + webhookPort}, args...)...)
	}
	insteadOf("hok", "--", "true").ends(2, `no Deployment or component "hok"; name one of these:\n(.*\n)* +hooks/hook`)
	insteadOf("cert-manager", "--", "true").ends(2, `"cert-manager" stands for several Deployments`)
	insteadOf("hook", "--", "absent").ends(127, "cannot run the command")
	taken := must(net.Listen("tcp", "127.0.0.1:"+webhookPort))
	insteadOf("hook", "--", "true").ends(2, "another program listens on this machine's port "+webhookPort)
	_ = taken.Close()

	insteadOf("hooks/hook", "--with-args", "--", "sh", "-c", `kubectl auth whoami; head -1 /tls/tls.crt; echo "$COLOUR $*"; exit 7`, "sh").
		ends(7, "system:serviceaccount:hooks:default", "BEGIN CERTIFICATE", "blue webhook 0s", "ok +bring back hooks/hook")
	if _, err := os.Stat("/tls"); err == nil {
		t.Error("the mount point was made on this machine")
	}
	s.wantOwnPod()

	s.write("serve.sh", serveScript("first"))
	running := insteadOf("hook", "--", "sh", "serve.sh").await("first version")
	insteadOf("hook", "--", "true").ends(2, "another command runs in the place of hooks/hook")
	s.start("test").ends(0, "example.com/app is not built")
	s.start("logs", "hook").ends(0, "first version")
	s.start("status").ends(0, "command +on this machine, in the place of hooks/hook")

	// The command follows its sources, and outlasts a mistake in them.
	s.write("serve.sh", "echo does not compile; exit 1")
	s.start("test").ends(3, "hooks/hook is not running: it exited with status 1\n +does not compile")
	s.write("serve.sh", serveScript("second"))
	s.start("test").ends(0, "hooks/hook was started again")
	running.await("second version")

	// It ends and starts with the pod, as it has to for the checks.
	s.run("kubectl", "delete", "pod", "-n", "hooks", "--all")
	running.await("second version")
	s.run("test")

	_ = running.Process.Signal(syscall.SIGKILL)
	running.finish()
	s.wantOwnPod()
	s.run("test")

	// A program that the user has built does not follow its sources by itself.
	s.variables = []string{"WEBHOOK_PORT=" + webhookPort}
	running = insteadOf("hook", "--", "./app", "webhook", "0s").await("about to listen")
	s.write("new.go", "package main")
	s.start("test").ends(0, "its sources have changed since ./app was built")
	if err := os.Chtimes(filepath.Join(s.dir, "app"), time.Now(), time.Now()); err != nil {
		t.Fatal(err)
	}
	s.start("test").ends(0, "hooks/hook was started again")
	_ = running.Process.Signal(syscall.SIGINT)
	running.finish()
	s.run("down")
	s.nothingIsLeft()
}

// A server that leaves the command's process group stands for one that is slow to die.
func TestNoConnectionOutlivesTheCommandsPod(t *testing.T) {
	t.Parallel()
	const port = "19444"
	s := newHookSite(t)
	s.variables = []string{"WEBHOOK_PORT=" + port}
	const script = "setsid ./app webhook 0s >/dev/null 2>&1 & echo serving; wait"
	running := s.start("run", "--instead-of", "hook", "--map-port=9443="+port, "--", "sh", "-c", script).await("serving")
	s.run("test")
	_ = running.Process.Signal(syscall.SIGTERM)
	running.ends(130, "ok +bring back hooks/hook")
	s.run("kubectl", "wait", "-n", "hooks", "deployment/hook", "--for=jsonpath={.status.terminatingReplicas}=0")
	s.run("test")
	s.run("down")
}

func serveScript(version string) string {
	return fmt.Sprintf("echo %s version; WEBHOOK_PORT=%s exec ./app webhook 0s", version, webhookPort)
}
