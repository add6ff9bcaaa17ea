//go:build machine

package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/kube"
)

const churnProject = `apiVersion: seatrial/v1
images: [{name: example.com/app, dir: rootfs, path: /app}]
`

// usage is what a node holds.
type usage struct{ mounts, descriptors, files, kilobytes, links, cgroups int }

func (u usage) within(before usage) bool {
	// Idle connections come and go.
	return u.mounts <= before.mounts && u.descriptors <= before.descriptors+5 && u.files <= before.files &&
		u.kilobytes <= before.kilobytes && u.links <= before.links && u.cgroups <= before.cgroups
}

func TestMachineForgetsPods(t *testing.T) {
	t.Parallel() // It mostly waits for the kubelet.
	churn(t, 1, 10)
}

func TestLongHoldsAHundredPodsAndForgetsFiveHundred(t *testing.T) { churn(t, 5, 100) }

// churn starts and deletes pods, after which the node may hold no more than before.
func churn(t *testing.T, rounds, pods int) {
	dir := nobodysProject(t)
	must(0, os.WriteFile(filepath.Join(dir, "seatrial.yaml"), []byte(churnProject), 0o644))
	home := t.TempDir()
	seatrial := func(args ...string) string {
		t.Helper()
		cmd := exec.Command("./seatrial", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "SEATRIAL_HOME="+home)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	seatrial("up")
	defer seatrial("down")
	node := findNode(t, home)
	round := func(pods int) {
		start := time.Now()
		seatrial("kubectl", "create", "deployment", "many", "--image=example.com/app", fmt.Sprint("--replicas=", pods),
			"--", "/app", "wait")
		seatrial("kubectl", "wait", "--timeout=10m", fmt.Sprint("--for=jsonpath={.status.readyReplicas}=", pods), "deployment/many")
		t.Logf("%d pods ready in %s, holding %+v", pods, time.Since(start).Round(time.Second/10), measure(node))
		seatrial("kubectl", "delete", "--timeout=10m", "--cascade=foreground", "deployment/many")
	}
	// The kubelet collects what dead pods leave once a minute.
	settle := func(done func(usage) bool) (last usage) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		_ = kube.Poll(ctx, func() (bool, error) {
			last = measure(node)
			return done(last), nil
		})
		return last
	}
	// The first pod makes folders that stay.
	round(1)
	before := settle(func(usage) bool {
		for _, folder := range []string{"run/seatrial/sandboxes", "var/log/pods", "var/log/containers", "var/lib/kubelet/pods"} {
			if left, _ := os.ReadDir(filepath.Join(node, "root", folder)); len(left) > 0 {
				return false
			}
		}
		return true
	})
	for range rounds {
		round(pods)
	}
	after := settle(func(now usage) bool { return now.within(before) })
	t.Logf("before %+v, after %+v", before, after)
	if !after.within(before) {
		t.Error("the node has grown")
	}
}

// findNode returns the folder in /proc of the node whose log is beneath home.
func findNode(t *testing.T, home string) string {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		name, _ := os.ReadFile(process + "/cmdline")
		if log, _ := os.Readlink(process + "/fd/2"); strings.HasPrefix(string(name), "seatrial:node\x00") && strings.HasPrefix(log, home) {
			return process
		}
	}
	t.Fatal("no node is running")
	return ""
}

func measure(node string) (u usage) {
	u.mounts = strings.Count(string(must(os.ReadFile(node+"/mountinfo"))), "\n")
	u.links = strings.Count(string(must(os.ReadFile(node+"/net/dev"))), ":")
	u.descriptors = len(must(os.ReadDir(node + "/fd")))
	groups, _ := filepath.Glob(node + "/root/run/seatrial/cgroup/*/pods/*/cgroup.procs")
	u.cgroups = len(groups)
	var size int64
	for _, dir := range []string{"/var", "/tmp", "/run/seatrial/containers", "/run/seatrial/writable", "/run/seatrial/sandboxes"} {
		_ = filepath.WalkDir(node+"/root"+dir, func(_ string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == "sys" || entry.Name() == "root" {
				return fs.SkipDir
			}
			// The kubelet drops dead pods from its two checkpoints only when the next pod comes.
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && !strings.HasSuffix(entry.Name(), "_pods_state") {
				size += info.Size()
			}
			u.files++
			return nil
		})
	}
	u.kilobytes = int(size >> 10)
	return u
}
