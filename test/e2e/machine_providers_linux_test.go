//go:build machine

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/seatrial/seatrial/internal/clustertest"
)

const kindImageVariable = "SEATRIAL_TEST_KIND_IMAGE"

// TestMachineKind uses SEATRIAL_SHARED's offline Docker engine, beside which it
// runs itself again. Without that it uses the machine's own, and kind's own image.
func TestMachineKind(t *testing.T) {
	tool := filepath.Join(os.Getenv("SEATRIAL_SHARED"), "tools", "offline-kind")
	if _, err := os.Stat(tool); err != nil || os.Getenv(kindImageVariable) != "" {
		params := testscript.Params{Files: []string{"testdata/machine/kind.txtar"}}
		runScripts(t, params, "KIND_IMAGE="+os.Getenv(kindImageVariable), "DOCKER_HOST="+os.Getenv("DOCKER_HOST"))
		return
	}
	// That engine has no network, so the example's modules are fetched first.
	const script = `go mod download -C ../../examples/peerpods && "$0" build && "$0" run "$1" -test.run='^TestMachineKind$'`
	cmd := exec.Command("sh", "-c", script, tool, must(os.Executable()))
	cmd.Env = append(os.Environ(), kindImageVariable+"=offline-kind/node:v1.34.3", "SEATRIAL_TEST_BINARY="+clustertest.Binary(t))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestMachineExistingClusters(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	dir := t.TempDir()
	go serveSSH(listener, dir)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/ssh.txtar"}}, "SSH_PORT="+port, "SSH_DIR="+dir)
}

func TestLongPeerPodsPassesOnAnExistingCluster(t *testing.T) {
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/peerpods.txtar"}})
}

// serveSSH hands each connection to Debian's sshd, with the keys that a script has put in dir.
func serveSSH(listener net.Listener, dir string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		socket := must(conn.(*net.TCPConn).File())
		// It insists on /run/sshd, which it gets in a mount namespace of its own.
		cmd := exec.Command("unshare", "--mount", "sh", "-c",
			`mount -t tmpfs tmpfs /run && mkdir /run/sshd && exec /usr/sbin/sshd -i -f /dev/null -h "$0/host" `+
				`-o "AuthorizedKeysFile $0/user.pub" -o "StrictModes no" -o "UsePAM yes" -o "PermitRootLogin prohibit-password"`, dir)
		cmd.Stdin, cmd.Stdout = socket, socket
		go func() { _, _, _ = cmd.Run(), socket.Close(), conn.Close() }()
	}
}

func TestMachineBuildsForTheNodesArchitecture(t *testing.T) {
	target, registry := startProject(t), startRegistry(t)
	foreign := "arm64"
	if runtime.GOARCH == "arm64" {
		foreign = "amd64"
	}
	kubeconfig, _ := target.run(target.dir, "kubeconfig")
	dir := t.TempDir()
	for file, text := range map[string]string{
		"target.conf": kubeconfig,
		"node.yaml": "{apiVersion: v1, kind: Node, metadata: {name: far}, " +
			"status: {nodeInfo: {operatingSystem: linux, architecture: " + foreign + "}}}",
		"seatrial.yaml": fmt.Sprintf("{apiVersion: seatrial/v1, "+
			"cluster: {provider: existing, kubeconfig: target.conf, registry: '%s/public'}, "+
			"images: [{name: app, go: %s/app}]}", registry, target.dir),
	} {
		_ = os.WriteFile(filepath.Join(dir, file), []byte("---\n"+text), 0o600)
	}
	target.run(target.dir, "kubectl", "create", "-f", filepath.Join(dir, "node.yaml"))
	if output, status := target.run(dir, "image", "load"); status != 3 || !strings.Contains(output, "the nodes are amd64 and arm64") {
		t.Fatalf("exit status %d:\n%s", status, output)
	}
	target.run(target.dir, "kubectl", "delete", "node", "node-1")
	output, _ := target.run(dir, "image", "load")
	words := strings.Fields(output)
	pushed, err := remote.Image(must(name.NewTag(words[len(words)-1])))
	if err != nil {
		t.Fatalf("%v after:\n%s", err, output)
	}
	layers := must(pushed.Layers())
	program := must(io.ReadAll(must(layers[len(layers)-1].Uncompressed())))
	if got := must(pushed.ConfigFile()).Architecture; got != foreign || !bytes.Contains(program, []byte("GOARCH="+foreign)) {
		t.Errorf("the image is for %s, or its program is not for %s", got, foreign)
	}
}
