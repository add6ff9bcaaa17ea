package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

// The suite goes on until the ConfigMap "go" is there.
const heldProject = `apiVersion: seatrial/v1
tests: [{name: held, run: 'echo started; kubectl wait --for=create configmap/go --timeout=2m'}]
`

func TestFourEnvironmentsStartAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	together := func(command string) {
		var all []*invocation
		for i := range 4 {
			all = append(all, s.start(command, fmt.Sprint(i)))
		}
		for _, c := range all {
			c.ends(0)
		}
	}
	for i := range 4 {
		s.project(fmt.Sprint(i), smallProject)
	}
	together("up")
	s.noteCgroups()
	s.start("status", "0").ends(0, `(elsewhere .*\n){3}`)
	for i := range 4 {
		// This fails on a cluster that another folder has used.
		s.run("run", fmt.Sprint(i), "--", "kubectl", "create", "configmap", "mine")
	}
	together("test")
	together("down")
	s.nothingIsLeft()
}

func TestCommandsRaceOnOneEnvironment(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	project := s.project("project", heldProject)

	t.Log("up and up make one cluster")
	first, second := s.start("up", project), s.start("up", project)
	if both := first.ends(0) + second.ends(0); strings.Count(both, "ok   start cluster") != 1 {
		t.Error("not exactly one of them started the cluster")
	}
	s.inRole("supervisor")

	t.Log("test and test run side by side, and neither clears away the other's files")
	first = s.start("test", project).await("held | started")
	second = s.start("test", project).await("held | started")
	if scratch := s.glob("state/environments/*/run-*"); len(scratch) != 2 {
		t.Errorf("the two runs have the scratch folders %v", scratch)
	}
	s.run("run", project, "--", "kubectl", "create", "configmap", "go")
	first.ends(0)
	second.ends(0)
	s.run("run", project, "--", "kubectl", "delete", "configmap", "go")

	t.Log("down does not wait for test, which fails and says why")
	s.project(project, "apiVersion: seatrial/v1\ntests: [{name: held, run: 'echo started; tail -f /dev/null'}]\n")
	first = s.start("test", project).await("held | started")
	s.noteCgroups()
	s.run("down", project)
	first.ends(3, "error: the environment was taken down")
	s.nothingIsLeft()

	t.Log("down waits for up")
	s.project(project, "apiVersion: seatrial/v1\ncomponents: [{name: slow, run: 'exec <../gate; echo installing; cat'}]\n")
	gate := s.gate()
	first = s.start("up", project).await("| installing")
	second = s.start("down", project).await("waiting for another seatrial command")
	_ = gate.Close()
	first.ends(0)
	second.ends(0, "stop cluster")
	s.nothingIsLeft()
}

// gate is a pipe whose readers wait until it is closed.
func (s *site) gate() *os.File {
	_ = syscall.Mkfifo(s.dir+"/gate", 0o600) // It may be there already.
	return must(os.OpenFile(s.dir+"/gate", os.O_RDWR, 0))
}
