package e2e

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// watchPatience only bounds a wait that would never end.
const watchPatience = 10 * time.Minute

// `prepare` and the suite write something new each time. The suite says what the
// pod runs, and then waits at the gate if there is one.
const watchedSettings = `apiVersion: seatrial/v1
prepare: ['echo $$ >prepared.yaml']
images: [{name: example.com/greeter, go: .}]
components: [{name: greeter, manifests: [pod.yaml]}]
tests:
  - name: greets
    run: echo $$ >result.txt; until kubectl logs greeter | grep says; do :; done; test ! -p ../gate || read -r _ <../gate
`

const greeter = `package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"example.com/words"
)

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	fmt.Println("says", words.Greeting)
	<-stop
}
`

type watchedProject struct {
	*testing.T
	root  string
	cmd   *exec.Cmd
	lines *bufio.Scanner
}

func newWatchedProject(t *testing.T) *watchedProject {
	p := &watchedProject{T: t, root: t.TempDir()}
	p.save("project/seatrial.yaml", watchedSettings)
	p.save("project/pod.yaml",
		"{apiVersion: v1, kind: Pod, metadata: {name: greeter}, spec: {containers: [{name: main, image: example.com/greeter}]}}")
	p.save("project/go.mod",
		"module example.com/greeter\ngo 1.26\nrequire example.com/words v0.0.0\nreplace example.com/words => ../words\n")
	p.save("project/main.go", greeter)
	p.save("words/go.mod", "module example.com/words\ngo 1.26\n")
	p.greet(`"hello"`)
	return p
}

// save works as an editor does, by renaming.
func (p *watchedProject) save(name, text string) {
	path := filepath.Join(p.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(path+"~", []byte(text), 0o600); err != nil {
		p.Fatal(err)
	}
	if err := os.Rename(path+"~", path); err != nil {
		p.Fatal(err)
	}
}

func (p *watchedProject) greet(value string) {
	p.save("words/words.go", "package words\n\nconst Greeting = "+value+"\n")
}

// command keeps seatrial's own files in the project, where they must not count.
func (p *watchedProject) command(args ...string) *exec.Cmd {
	cmd := exec.Command(clustertest.Binary(p.T), args...)
	cmd.Dir = filepath.Join(p.root, "project")
	cmd.Env = append(os.Environ(), "SEATRIAL_HOME="+filepath.Join(cmd.Dir, "home"))
	return cmd
}

// says runs another command, and wants a text in its output.
func (p *watchedProject) says(want string, args ...string) {
	p.Helper()
	if output, err := p.command(args...).CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
		p.Fatalf("%v: %v; want %q in:\n%s", args, err, want, output)
	}
}

func (p *watchedProject) start() {
	p.cmd = p.command("test", "--watch", "--verbose", "--artifacts", "out")
	output, _ := p.cmd.StdoutPipe()
	p.cmd.Stderr, p.lines = p.cmd.Stdout, bufio.NewScanner(output)
	if err := p.cmd.Start(); err != nil {
		p.Fatal(err)
	}
	hang := time.AfterFunc(watchPatience, func() { _ = p.cmd.Process.Kill() })
	p.Cleanup(func() { _, _ = hang.Stop(), p.cmd.Process.Kill() })
}

// expect reads up to each text in turn. No run or cluster may start but where a text says so.
func (p *watchedProject) expect(texts ...string) {
	p.Helper()
	for len(texts) > 0 {
		if !p.lines.Scan() {
			p.Fatalf("seatrial ended before it said %q", texts[0])
		}
		line := p.lines.Text()
		p.Log(line)
		if strings.Contains(line, texts[0]) {
			texts = texts[1:]
		} else if strings.HasPrefix(line, "changed: ") || strings.HasPrefix(line, "waiting for changes") ||
			strings.HasPrefix(line, "ok   start cluster") {
			p.Fatalf("want %q first", texts[0])
		}
	}
}

// stop sends a signal, and waits for seatrial alone.
func (p *watchedProject) stop(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal)
	for p.lines.Scan() {
		p.Log(p.lines.Text())
		if strings.HasPrefix(p.lines.Text(), "error") {
			p.Error("the way to end a watch is no error")
		}
	}
	_ = p.cmd.Wait()
}

func (p *watchedProject) wantNoEnvironment() {
	p.Helper()
	if left, _ := filepath.Glob(p.root + "/project/home/state/*/*"); len(left) > 0 {
		p.Errorf("%v is left", left)
	}
}

// end returns the exit status, once all that ran beneath seatrial has ended too.
func (p *watchedProject) end(signal syscall.Signal) int {
	tree := descendants(p.T, p.cmd.Process.Pid)
	p.stop(signal)
	for _, process := range tree {
		if !process.exits() {
			p.Errorf("%s is still running", process.name)
		}
	}
	return p.cmd.ProcessState.ExitCode()
}

func TestWatchRerunsOnSave(t *testing.T) {
	t.Parallel()
	const idle = "waiting for changes"
	p := newWatchedProject(t)
	p.save("project/seatrial.yaml", watchedSettings+"imges: []\n")
	p.start()
	p.expect(`"imges"`, idle)

	p.save("project/seatrial.yaml", watchedSettings)
	p.expect("changed: seatrial.yaml", "start cluster", "says hello", "1 passed", "own output: result.txt", idle)

	// To other commands, it is the folder's environment.
	p.says("until `seatrial test --watch` ends", "status")
	p.says("says hello", "logs", "greeter")
	p.says("says hello", "run", "--", "kubectl", "logs", "greeter")
	p.says("greeter\n", "__complete", "kubectl", "get", "pods", "gr")

	p.greet("undefined")
	p.expect("words/words.go", "undefined: undefined", idle)
	if report, _ := os.ReadFile(filepath.Join(p.root, "project/out/junit.xml")); !strings.Contains(string(report), "undefined: undefined") {
		t.Errorf("the report is not of the build that failed:\n%s", report)
	}

	gate := filepath.Join(p.root, "gate")
	if err := syscall.Mkfifo(gate, 0o600); err != nil {
		t.Fatal(err)
	}
	p.greet(`"again"`)
	p.expect("words/words.go", "says again")
	held, err := os.OpenFile(gate, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	p.greet(`"meanwhile"`)
	if err := errors.Join(os.Remove(gate), held.Close()); err != nil {
		t.Fatal(err)
	}
	// With nothing to read at the gate, that run fails.
	p.expect("1 failed", "words/words.go", "says meanwhile", "1 passed", idle)
	report, _ := os.ReadFile(filepath.Join(p.root, "project/out/junit.xml"))
	if strings.Count(string(report), "<testcase") != 1 || strings.Contains(string(report), "<failure") {
		t.Errorf("the report is not of the last run alone:\n%s", report)
	}

	if status := p.end(syscall.SIGINT); status != 130 {
		t.Errorf("exit status %d, want 130", status)
	}
	p.wantNoEnvironment()
}

func TestWatchEndsOnlyItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	p := newWatchedProject(t)
	p.save("project/seatrial.yaml", "apiVersion: seatrial/v1\ntests: [{run: kubectl get configmap mark}]\n")
	run := func(args ...string) { p.says("", args...) }
	t.Cleanup(func() { run("down") })
	p.start()
	p.expect("start cluster", "1 failed", "waiting for changes")
	run("kubectl", "create", "configmap", "mark")
	p.says("now it stays up", "up")
	p.stop(syscall.SIGINT)

	p.start()
	p.expect("using the environment that is up", "1 passed", "waiting for changes")
	p.end(syscall.SIGINT)
	run("kubectl", "get", "configmap", "mark")

	p.start()
	p.expect("1 passed", "waiting for changes")
	// The second time, it takes down the one that the watch has started.
	for _, text := range []string{"first", "second"} {
		run("down")
		p.save("project/new/folder/file", text)
		p.expect("changed: new/folder/file", "start cluster", "1 failed", "waiting for changes")
	}
	p.save("project/seatrial.yaml", "apiVersion: seatrial/v1\ncluster: {nodes: 2}\ntests: [{run: kubectl get configmap mark}]\n")
	p.expect("changed: seatrial.yaml", `"cluster" has changed`, "2 nodes", "1 failed", "waiting for changes")

	for _, process := range descendants(t, p.cmd.Process.Pid) {
		if process.name == "seatrial:supervisor" && (unix.PidfdSendSignal(process.fd, syscall.SIGKILL, nil, 0) != nil || !process.exits()) {
			t.Fatal("cannot kill the cluster")
		}
	}
	p.says("this is the log that it left", "logs", "cluster")
	p.save("project/new/folder/file", "other text")
	p.expect("changed: new/folder/file", "the cluster has stopped", "start cluster", "1 failed", "waiting for changes")
	p.end(syscall.SIGKILL)
	// Any command that tidies will do, also in another folder.
	run("down", t.TempDir())
	p.wantNoEnvironment()
}

// nextRun returns the output up to the end of a run.
func (p *watchedProject) nextRun() string {
	var output strings.Builder
	for p.lines.Scan() && !strings.HasPrefix(p.lines.Text(), "waiting for changes") {
		output.WriteString(p.lines.Text() + "\n")
	}
	return output.String()
}

func TestWatchRunsAnEditedTestFirstAndBuildsNothingForIt(t *testing.T) {
	t.Parallel()
	p := newWatchedProject(t)
	saveTest := func(name, script string) {
		p.save("project/tests/"+name+"/chainsaw-test.yaml", "{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Test, metadata: {name: "+name+
			"}, spec: {concurrent: false, steps: [{try: [{script: {content: '"+script+"'}}]}]}}")
	}
	check := func(pattern string, builds bool) {
		t.Helper()
		output := p.nextRun()
		if !regexp.MustCompile("(?s)"+pattern).MatchString(output) || strings.Contains(output, "image example.com/greeter") != builds {
			t.Fatalf("want %q, with a build: %t; got:\n%s", pattern, builds, output)
		}
	}
	p.save("project/seatrial.yaml", "{apiVersion: seatrial/v1, images: [{name: example.com/greeter, go: .}], tests: [{chainsaw: tests}]}")
	saveTest("a", "true")
	saveTest("z", "true")
	p.start()
	check("PASS a .*PASS z ", true)
	saveTest("z", "exit 0")
	check("PASS z .*PASS a ", false)

	// A build that has failed is not forgotten.
	p.greet("undefined")
	check("undefined: undefined", true)
	saveTest("z", "true")
	check("undefined: undefined", true)
	p.stop(syscall.SIGINT)
}
