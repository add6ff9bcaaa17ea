package command

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/command/agent"
)

// minTimeLeft is how much of its own timeout a process must have left to be held, since a hook cannot say how long it will take.
const minTimeLeft = time.Minute

// boundaries calls the step hooks while a command's only test process waits between two tests.
// It blames a test only for what happened while that test alone was running.
type boundaries struct {
	hooks []suite.StepHook
	emit  event.Sink
	// whole is the command's own test.
	whole   event.Result
	timeout timeout

	processes map[int]*testProcess
	running   []*runningTest
	// unjudged says that the hooks have not been called since something last happened. Then excused
	// says that it includes a test that failed or opted out, for which they only reset themselves.
	unjudged, excused bool
	findings          []finding
}

// testProcess is a process that has an agent.
type testProcess struct {
	started       time.Time
	held, longest time.Duration
	// hurried says that holding it any longer might make it time out.
	hurried   bool
	runsSpecs bool
}

type runningTest struct {
	agent.Message
	// alone says that all that the hooks have not judged is this test's doing.
	alone bool
}

// finding is the failure of a hook. Its test is empty if no single one can be blamed.
type finding struct {
	test    caseKey
	hook    suite.StepHook
	message string
}

func (b *boundaries) handle(ctx context.Context, message agent.Message) {
	b.forgetExited()
	if b.processes[message.PID] == nil {
		b.processes[message.PID] = &testProcess{started: time.Now()}
		b.disturb()
	}
	if process := b.processes[message.PID]; message.Spec != nil && !process.runsSpecs {
		// One of the process's Go tests runs the specs, and so is no test beside them. What it did so far was their set-up.
		process.runsSpecs = true
		if i := slices.IndexFunc(b.running, func(t *runningTest) bool { return t.PID == message.PID }); i >= 0 {
			b.running = slices.Delete(b.running, i, i+1)
		}
		b.disturb()
	}
	switch message.Event {
	case agent.Begin:
		b.begin(ctx, message)
	case agent.End:
		b.end(ctx, message)
	}
}

// disturb records that something has happened which no running test did.
func (b *boundaries) disturb() {
	b.unjudged = true
	for _, test := range b.running {
		test.alone = false
	}
}

func (b *boundaries) forgetExited() {
	maps.DeleteFunc(b.processes, func(pid int, _ *testProcess) bool { return syscall.Kill(pid, 0) != nil })
	b.running = slices.DeleteFunc(b.running, func(test *runningTest) bool {
		crashed := b.processes[test.PID] == nil
		b.excused = b.excused || crashed
		return crashed
	})
}

func (b *boundaries) begin(ctx context.Context, message agent.Message) {
	if spec := message.Spec; spec != nil && (spec.State == "skipped" || spec.State == "pending" || message.DryRun) {
		return
	}
	if b.unjudged && b.canHold(message) {
		b.callHooks(ctx, message.PID, caseKey{})
	}
	if len(b.running) > 0 || len(b.processes) > 1 {
		b.disturb()
	}
	b.running = append(b.running, &runningTest{Message: message, alone: !b.unjudged})
}

func (b *boundaries) end(ctx context.Context, message agent.Message) {
	i := slices.IndexFunc(b.running, func(t *runningTest) bool { return t.PID == message.PID && t.Name == message.Name })
	if i < 0 && message.Spec != nil {
		return // It was skipped.
	}
	alone := i >= 0 && b.running[i].alone
	if i >= 0 {
		b.running = slices.Delete(b.running, i, i+1)
	}
	b.disturb()
	b.excused = b.excused || message.Failed || b.optsOut(message)
	if alone && b.canHold(message) {
		b.callHooks(ctx, message.PID, caseKey{class: message.Class, name: message.Name})
	}
}

// optsOut reports whether a spec has a label such as "no-resync".
func (b *boundaries) optsOut(message agent.Message) bool {
	return slices.ContainsFunc(b.hooks, func(hook suite.StepHook) bool { return slices.Contains(message.Labels, "no-"+hook.Name()) })
}

// canHold reports whether no test can run while the sender waits, and whether the sender has the time for it.
func (b *boundaries) canHold(message agent.Message) bool {
	process := b.processes[message.PID]
	if message.Parallel || len(b.running) > 0 || len(b.processes) > 1 || process.hurried || b.optsOut(message) {
		return false
	}
	for _, text := range message.Limits {
		limit, _ := time.ParseDuration(text)
		left := limit - time.Since(process.started)
		if limit <= 0 || process.held < limit/4 && left > max(minTimeLeft, limit/4, 2*process.longest) {
			continue
		}
		process.hurried = true
		b.emit(event.Warning{File: b.whole.File, Line: b.whole.Line, Text: fmt.Sprintf(
			"from %q on, the tests of %s are only checked together, since waiting between them could exceed their timeout of %s; "+
				"raise it, as with go test -timeout=0", message.Name, message.Class, limit)})
		return false
	}
	return true
}

func (b *boundaries) callHooks(ctx context.Context, pid int, test caseKey) {
	defer b.timeout.pause()()
	began := time.Now()
	for _, hook := range b.hooks {
		if err := hook.AfterTest(ctx, !b.excused); err != nil && ctx.Err() == nil {
			b.findings = append(b.findings, finding{test: test, hook: hook, message: err.Error()})
		}
	}
	b.unjudged, b.excused = false, false
	process := b.processes[pid]
	process.held += time.Since(began)
	process.longest = max(process.longest, time.Since(began))
}

// afterCommand has the hooks judge what is left once the command has ended.
func (b *boundaries) afterCommand(ctx context.Context, failed bool) {
	for _, hook := range b.hooks {
		if err := hook.AfterTest(ctx, !failed && !b.excused); err != nil && ctx.Err() == nil {
			b.findings = append(b.findings, finding{hook: hook, message: err.Error()})
		}
	}
}

// blame fails the cases that findings belong to. It adds those that the command's output did not name.
func (b *boundaries) blame(cases []event.Result, places places) []event.Result {
	for _, f := range b.findings {
		failure := event.Failure{Message: f.message}
		if f.test == (caseKey{}) {
			f.test.name = f.hook.Expectation() + " in " + b.whole.Suite
		} else {
			failure.Step = "check " + f.hook.Name()
		}
		i := slices.IndexFunc(cases, func(c event.Result) bool {
			return c.Name == f.test.name && (c.Class == f.test.class || c.Class == "") && c.Verdict != event.Failed
		})
		if i < 0 {
			i, cases = len(cases), append(cases, event.Result{Class: f.test.class, Name: f.test.name})
		}
		if cases[i].File == "" {
			cases[i].File, cases[i].Line = places.ofTest(f.test)
		}
		failure.File, failure.Line = cases[i].File, cases[i].Line
		cases[i].Verdict, cases[i].SkipReason, cases[i].Failures = event.Failed, "", []event.Failure{failure}
	}
	return cases
}
