package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAClusterDiesInTheBackground(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	project := s.project("project", bareProject)
	die := func(role string) {
		s.noteCgroups()
		supervisor := s.inRole("supervisor")
		s.inRole(role).signal(syscall.SIGKILL)
		if !supervisor.exits() {
			t.Fatalf("the supervisor outlived the %s", role)
		}
	}
	s.run("up", project)

	die("node")
	const nodeDied = `the cluster has died \(node-1 stopped: .*seatrial up.* its log is .*cluster.log`
	s.start("status", project).ends(0, nodeDied, "state +down; the cluster has died")
	s.start("kubeconfig", project).ends(3, nodeDied)
	s.start("install", project).ends(3, nodeDied)
	s.start("test", project).ends(0, nodeDied, "start cluster", "PASS nodes")
	s.start("up", project).ends(0, `the cluster has died \(node-1 .*starting anew`)

	die("controlplane")
	s.start("up", project).ends(0, `the cluster has died \(the control plane`)

	die("supervisor")
	s.start("up", project).ends(0, `the cluster has died \(its supervisor was killed`)

	t.Log("after a reboot, only files are left")
	s.noteCgroups()
	s.killAll()
	s.start("down", project).ends(0, "the machine has restarted")
	s.nothingIsLeft()
}

func TestAClusterDiesDuringAnInstall(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	project := s.project("project", "apiVersion: seatrial/v1\ncomponents: [{name: endless, run: 'echo installing; tail -f /dev/null'}]\n")
	up := s.start("up", project).await("| installing")
	s.inRole("controlplane").signal(syscall.SIGKILL)
	if output := up.ends(3, `the cluster has died \(the control plane`); strings.Contains(output, "stays up") {
		t.Error("up said that the environment stays up")
	}
	s.run("down", project)
	s.nothingIsLeft()
}

func TestProcessesThatHangOrDieAreNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	project := s.project("project", bareProject+"forward: {web: pod/default/server:8080}\ncomponents: [{name: c, builtin: cert-manager}]\n")
	s.run("up", project)
	s.noteCgroups()
	signalAll := func(signal syscall.Signal, roles ...string) {
		for _, role := range roles {
			s.inRole(role).signal(signal)
		}
	}

	all := []string{"supervisor", "controlplane", "node", "cert-manager", "forwarder"}
	signalAll(syscall.SIGSTOP, all...)
	const isStopped = ` \(process \d+\) is stopped; .kill -CONT`
	s.start("status", project).ends(0, "state +stalled",
		"supervisor"+isStopped, "control plane"+isStopped, "node-1"+isStopped, "cert-manager"+isStopped, "forwarder"+isStopped)
	s.start("test", project).ends(3, "control plane"+isStopped)
	kubectl := s.startIn(filepath.Join(s.dir, project), "kubectl", "get", "nodes").await("warning: the control plane")

	t.Log("a request wakes the supervisor")
	signalAll(syscall.SIGCONT, all[1:]...)
	kubectl.ends(0, "control plane"+isStopped, "node-1 ")
	s.start("test", project).ends(0, "using the environment that is up")
	if output := s.start("status", project).ends(0, "state +up for", ", 1 node"); strings.Contains(output, "problem") {
		t.Error("a process that goes on is not well again")
	}

	run := s.start("run", project, "--", "sh", "-c", "kubectl delete node node-1; tail -f /dev/null").await("deleted")
	signalAll(syscall.SIGKILL, "cert-manager", "forwarder")
	run.await("has exited").await("has exited")
	s.start("status", project).ends(0, "state +up for", "cert-manager has exited", "forwarder has exited", ", 0 nodes")
	signalAll(syscall.SIGSTOP, "node")
	run.ends(3, "warning: the built-in cert-manager has exited", "warning: the forwarder has exited", "error: node-1"+isStopped)

	signalAll(syscall.SIGSTOP, "supervisor", "controlplane")
	s.run("down", project)
	s.nothingIsLeft()
}

func TestNoClusterRunsOnUnseen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	project := s.project("project", bareProject+"forward: {web: pod/default/server:8080}\n")
	s.run("up", project)
	s.noteCgroups()
	old := s.processes()
	if err := os.RemoveAll(filepath.Join(s.dir, "state")); err != nil {
		t.Fatal(err)
	}
	s.run("up", project)
	wantAllToExit(t, old)

	t.Log("the new cluster keeps the folder, and a process of it that is stopped still ends with the supervisor")
	s.noteCgroups()
	run := s.start("run", project, "--", "sh", "-c", "kubectl get nodes; tail -f /dev/null").await("node-1")
	controlPlane := s.inRole("controlplane")
	controlPlane.signal(syscall.SIGSTOP)
	s.start("status", project).ends(0, "control plane .* is stopped")
	s.inRole("supervisor").signal(syscall.SIGKILL)
	wantAllToExit(t, []watched{controlPlane})
	run.ends(3)
	s.run("down", project)
	s.nothingIsLeft()
}
