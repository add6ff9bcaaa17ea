package e2e

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/seatrial/seatrial/internal/clustertest"
	"github.com/seatrial/seatrial/internal/report/reporttest"
)

// ending is something that happens to a run while it waits at a gate.
type ending struct {
	name string
	// happen is nil if nothing happens.
	happen func(*endingRun)
	// gateFails makes the command at the gate fail once it is let through.
	gateFails bool
	// exit is 0 if the run goes on, so that its tests decide.
	exit int
	says string
}

func killProcess(name string) func(*endingRun) {
	return func(r *endingRun) { r.inRole(name).signal(syscall.SIGKILL) }
}

func sendSignal(signal syscall.Signal) func(*endingRun) {
	return func(r *endingRun) { _ = r.command.Process.Signal(signal) }
}

var endings = []ending{
	{name: "nothing"},
	{name: "a set-up error", gateFails: true, exit: 3, says: "out of luck"},
	{name: "the supervisor dies", happen: killProcess("supervisor"), exit: 3, says: "the cluster has died"},
	{name: "the control plane dies", happen: killProcess("controlplane"), exit: 3, says: "the cluster has died"},
	{name: "the node dies", happen: killProcess("node"), exit: 3, says: "the cluster has died"},
	{name: "cert-manager dies", happen: killProcess("cert-manager")},
	{name: "an interrupt", happen: sendSignal(syscall.SIGINT), exit: 130, says: "interrupted"},
	{name: "CI cancels the job", happen: sendSignal(syscall.SIGTERM), exit: 130, says: "interrupted"},
	{name: "the output is closed", happen: func(r *endingRun) { _ = r.output.Close() }},
}

// The places of the gate.
const (
	inInstall = iota
	inSuiteSetUp
	inTest
)

// endingRun is a run of some suites that pass or fail, with a gate in or before one of them.
type endingRun struct {
	*site
	ending
	passes      []bool
	place, gate int

	command *exec.Cmd
	output  *os.File
}

// TestEveryEndingHasOneOutcome draws the suites and the moment of each ending from RAPID_SEED.
func TestEveryEndingHasOneOutcome(t *testing.T) {
	t.Parallel()
	seed, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	random := rand.New(rand.NewPCG(seed, 0))
	for _, end := range endings {
		r := &endingRun{ending: end, place: random.IntN(inTest + 1)}
		if end.gateFails {
			r.place = random.IntN(inTest)
		}
		for range 1 + random.IntN(3) {
			r.passes = append(r.passes, random.IntN(4) > 0)
		}
		r.gate = random.IntN(len(r.passes))
		t.Run(end.name, func(t *testing.T) {
			t.Parallel()
			r.site = newSite(t)
			r.compare(r.runToTheEnd())
		})
	}
}

func (r *endingRun) settings() string {
	gate := "read word <gate"
	if r.gateFails {
		gate += "; echo out of $word; exit 7"
	}
	at := func(place, suite int) string {
		if place == r.place && (place == inInstall || suite == r.gate) {
			return gate
		}
		return "true"
	}
	text := "apiVersion: seatrial/v1\ncomponents:\n"
	if strings.Contains(r.name, "cert-manager") {
		text += "- {name: first, builtin: cert-manager}\n"
	} else {
		text += "- {name: first, run: 'true'}\n"
	}
	text += fmt.Sprintf("- {name: second, needs: [first], run: %q}\ntests:\n", at(inInstall, 0))
	for i, passes := range r.passes {
		text += fmt.Sprintf("- {name: s%d, setup: [%q], run: '%s; %t'}\n", i, at(inSuiteSetUp, i), at(inTest, i), passes)
	}
	return text
}

func (r *endingRun) runToTheEnd() (exit int, output string) {
	r.write("seatrial.yaml", r.settings())
	r.Log(r.settings())
	gate := filepath.Join(r.dir, "gate")
	if err := syscall.Mkfifo(gate, 0o600); err != nil {
		r.Fatal(err)
	}
	read, write, err := os.Pipe()
	if err != nil {
		r.Fatal(err)
	}
	r.output = read
	r.command = exec.Command(clustertest.Binary(r), "test", "--artifacts", "out")
	r.command.Dir, r.command.Env = r.dir, r.environ()
	r.command.Stdout, r.command.Stderr = write, write
	if err := r.command.Start(); err != nil {
		r.Fatal(err)
	}
	_ = write.Close()
	printed := make(chan []byte)
	go func() {
		data, _ := io.ReadAll(read)
		printed <- data
	}()

	// Opening a pipe waits for its reader.
	opened := make(chan *os.File, 1)
	go func() { opened <- must(os.OpenFile(gate, os.O_WRONLY, 0)) }()
	select {
	case data := <-printed:
		r.Fatalf("the run did not reach the gate:\n%s", data)
	case held := <-opened:
		defer func() { _ = held.Close() }()
		if r.happen != nil {
			r.happen(r)
		}
		if r.exit == 0 || r.gateFails {
			_, _ = held.WriteString("luck\n")
		}
	}
	_ = r.command.Wait()
	return r.command.ProcessState.ExitCode(), string(<-printed)
}

// want returns the results that the reports must have, and the exit status.
func (r *endingRun) want() (counts reporttest.Counts, exit int) {
	ran := r.passes
	if r.exit != 0 {
		counts.Failed++ // the run itself
		if r.place == inInstall {
			return counts, r.exit
		}
		ran, counts.Skipped = r.passes[:r.gate], len(r.passes)-r.gate
	}
	for _, passes := range ran {
		if passes {
			counts.Passed++
		} else {
			counts.Failed++
		}
	}
	return counts, cmp.Or(r.exit, min(counts.Failed, 1))
}

func (r *endingRun) compare(exit int, output string) {
	r.Log(output)
	want, wantExit := r.want()
	got, err := reporttest.Read(filepath.Join(r.dir, "out"), r.says)
	if err != nil {
		r.Fatal(err)
	}
	if exit != wantExit || !got.Explains(exit) || got.Counts != want {
		r.Errorf("the exit status is %d and the reports say %+v; want %d and %+v", exit, got, wantExit, want)
	}
	if !strings.Contains(output, r.says) {
		r.Errorf("the terminal does not say %q", r.says)
	}
	wantSummary := !strings.Contains(r.name, "closed") && (r.exit == 0 || r.place != inInstall)
	if summary, found := reporttest.Summary(output); found != wantSummary || (found && summary != want) {
		r.Errorf("the terminal says %+v, want %+v", summary, want)
	}
}
