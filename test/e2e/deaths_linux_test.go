package e2e

import (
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
	s.start("status", project).ends(0, nodeDied, "state +down")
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

func TestStoppedProcessesWedgeNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	project := s.project("project", bareProject+"forward: {web: pod/default/server:8080}\n")
	s.run("up", project)
	s.noteCgroups()
	s.inRole("supervisor").signal(syscall.SIGSTOP)
	s.start("test", project).ends(0, "using the environment that is up")
	for _, p := range s.processes() {
		p.signal(syscall.SIGSTOP)
	}
	s.run("down", project)
	s.nothingIsLeft()
}
