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

// These tests need root, util-linux, newuidmap, podman and apt, with which they play other
// kinds of user and machine. They change only namespaces of their own.

const (
	asNobody           = "setpriv --reuid=65534 --regid=65534 --clear-groups "
	withOneID          = "mount --bind /dev/null /etc/subuid && "
	withSubordinateIDs = "echo 65534:500000:65536 >ids && mount --bind ids /etc/subuid && mount --bind ids /etc/subgid && "
	// The pod is another user than the cluster's root, and still reads its token.
	whoamiProject = `apiVersion: seatrial/v1
images: [{name: example.com/app, dir: rootfs, path: /app}]
components: [{name: app, manifests: [server.yaml]}]
`
	asOtherUser = "  securityContext: {runAsUser: 1234, fsGroup: 1234}\n"
	lookAround  = `./seatrial run -- sh -c 'for c in inspect whoami "cat /proc/1/uid_map"; do kubectl exec server -- /app $c; done'`
)

type machineCase struct {
	script string
	status int
	want   []string
}

func TestMachineUsers(t *testing.T) {
	worked := []string{"uid=1234 ", "system:serviceaccount:default:default"}
	runOnMachine(t, map[string]machineCase{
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
			script: withOneID + asNobody + lookAround,
			want:   append(worked, " 1234 1234 1"),
		},
		"an ordinary user with subordinate ids": {
			script: withSubordinateIDs + asNobody + lookAround,
			want:   append(worked, " 1 500000 65536"),
		},
		"an ordinary user whose subordinate ids are too few for the pod's": {
			script: "sed -i s/1234/1000650000/g server.yaml && " + withSubordinateIDs + asNobody + lookAround,
			want:   []string{"uid=1000650000 ", "system:serviceaccount:default:default"},
		},
		"an ordinary user whose command takes a Deployment's place": {
			script: withOneID + asNobody + `sh -ec 'trap "./seatrial down" EXIT; ./seatrial up
./seatrial kubectl create deployment own --image=example.com/app -- /app wait
./seatrial run --instead-of own -- sh -c "rootfs/app whoami; id -u; grep CapEff /proc/self/status"'`,
			want: []string{"system:serviceaccount:default:default", "65534 CapEff: 0000000000000000", "ok bring back default/own"},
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
	})
}

func TestMachineLimitsMemory(t *testing.T) {
	const eat = `./seatrial run -- sh -c 'kubectl run hungry --image=example.com/app --restart=Never --override-type=strategic \
  --overrides="{\"spec\":{\"containers\":[{\"name\":\"hungry\",\"resources\":{\"limits\":{\"memory\":\"64Mi\"}}}]}}" -- eat &&
  kubectl wait --for=jsonpath={..terminated.reason} pod/hungry && kubectl get pod hungry && ` +
		`kubectl events --for pod/hungry' && ./seatrial doctor`
	runOnMachine(t, map[string]machineCase{
		"with a cgroup": {script: "chown -R 0:0 . && " + eat, want: []string{"OOMKilled", "memory limits ok"}},
		"without one": {
			script: "cat >eat <<'END'\n" + eat + "\nEND\n" + asNobody + "sh eat",
			want:   []string{"Completed", "without its memory limit", "memory limits off"},
		},
	})
}

// The network namespace is the test's own, and so is the address.
func TestMachineAddressIsReachedFromPods(t *testing.T) {
	const script = `unshare --net sh -ec 'ip link set lo up; ip address add 192.0.2.1/32 dev lo
echo 192.0.2.1 server.example >hosts; mount --bind hosts /etc/hosts
rootfs/app serve >/dev/null 2>&1 & trap "kill $!" EXIT
` + asNobody + `./seatrial run -- sh -c "kubectl exec server -- /app get http://server.example:8080; ` +
		`kubectl exec server -- /app ask 192.0.2.1:8080"'`
	host, _ := os.Hostname()
	runOnMachine(t, map[string]machineCase{"by name": {script: script, want: []string{"hello from " + host, "datagram from " + host}}})
}

// runOnMachine runs each script as root, in a mount namespace and project of its own.
func runOnMachine(t *testing.T, cases map[string]machineCase) {
	if os.Geteuid() != 0 {
		t.Fatal("run this as root")
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command("sh", "-c", c.script)
			cmd.Dir = nobodysProject(t)
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "SEATRIAL_BUILDER=none"}
			cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
			output, _ := cmd.CombinedOutput()
			t.Logf("%s", output)
			if cmd.ProcessState.ExitCode() != c.status {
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

// publicDir is a temporary folder whose parents any user may pass through.
func publicDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "seatrial-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// nobodysProject is a project of the user nobody's, with seatrial in it.
func nobodysProject(t *testing.T) string {
	dir := publicDir(t)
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
