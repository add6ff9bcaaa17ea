//go:build machine

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// These tests need root, util-linux and newuidmap, with which they play other
// kinds of user and machine. They change only namespaces of their own.

const (
	asNobody = "setpriv --reuid=65534 --regid=65534 --clear-groups "
	// The pod is another user than the cluster's root, and still reads its token.
	whoamiProject = `apiVersion: seatrial/v1
images: [{name: example.com/app, dir: rootfs, path: /app}]
components: [{name: app, manifests: [server.yaml]}]
`
	asOtherUser = "  securityContext: {runAsUser: 1234, fsGroup: 1234}\n"
	lookAround  = `./seatrial run -- sh -c 'for c in inspect whoami "cat /proc/1/uid_map"; do kubectl exec server -- /app $c; done'`
)

func TestMachine(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Fatal("run this as root")
	}
	worked := []string{"uid=1234 ", "system:serviceaccount:default:default"}
	for name, c := range map[string]struct {
		script string
		status int
		want   []string
	}{
		"root, whose pods are not the machine's root": {
			script: "chown -R 0:0 . && chmod 700 seatrial && " + lookAround,
			want:   append(worked, " 0 1879048192 "),
		},
		"root, in another user's home": {
			script: "./seatrial up",
			status: 3,
			want:   []string{"private to another user", "SEATRIAL_HOME"},
		},
		"an ordinary user": {
			script: "mount --bind /dev/null /etc/subuid && " + asNobody + lookAround,
			want:   append(worked, " 1234 1234 1"),
		},
		"an ordinary user with subordinate ids": {
			script: "echo 65534:500000:65536 >ids && mount --bind ids /etc/subuid && mount --bind ids /etc/subgid && " + asNobody + lookAround,
			want:   append(worked, " 1 500000 65536"),
		},
		"no user namespaces": {
			script: asNobody + `unshare --user --map-root-user sh -c 'echo 0 >/proc/sys/user/max_user_namespaces && ./seatrial up'`,
			status: 3,
			want:   []string{"needs user namespaces", "sysctl -w user.max_user_namespaces="},
		},
		"a container that masks part of /proc": {
			script: "mount --bind /dev/null /proc/uptime && " + asNobody + "./seatrial up",
			status: 3,
			want:   []string{"needs user namespaces", "systempaths=unconfined"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command("sh", "-c", c.script)
			cmd.Dir = nobodysProject(t)
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir}
			cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
			output, _ := cmd.CombinedOutput()
			if t.Logf("%s", output); cmd.ProcessState.ExitCode() != c.status {
				t.Errorf("%v, want status %d", cmd.ProcessState, c.status)
			}
			for _, want := range c.want {
				if !strings.Contains(strings.Join(strings.Fields(string(output)), " "), want) {
					t.Errorf("the output lacks %q", want)
				}
			}
		})
	}
}

// nobodysProject is a folder with seatrial in it, where the user nobody can reach it.
func nobodysProject(t *testing.T) string {
	dir, err := os.MkdirTemp("", "seatrial-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	pod, err := os.ReadFile("testdata/server.yaml")
	err = errors.Join(err,
		os.WriteFile(filepath.Join(dir, "seatrial.yaml"), []byte(whoamiProject), 0o644),
		os.WriteFile(filepath.Join(dir, "server.yaml"), fmt.Append(pod, asOtherUser), 0o644))
	if err != nil {
		t.Fatal(err)
	}
	const fill = `cp "$1" "$2/seatrial" && CGO_ENABLED=0 go build -C testdata/app -o "$2/rootfs/app" && chown -R 65534:65534 "$2"`
	if output, err := exec.Command("sh", "-c", fill, "sh", clustertest.Binary(t), dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}
