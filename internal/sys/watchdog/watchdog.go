// Package watchdog tells a process that hangs from one that is slow. It asks for a sign of life, and
// counts only the time in which the process could have given one. The watched process does nothing for it,
// so it costs nothing while no command is watching.
package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	// roundInterval is the pause between two checks of Watch.
	roundInterval = time.Second
	// watchPatience is how long Watch lets a process be silent.
	watchPatience = 5 * time.Second
	// tick is the pause between two looks at a silent process. Time is counted in
	// ticks, so none passes while the watcher itself is suspended.
	tick = 100 * time.Millisecond
	// doubt is how many times longer a process may take if it is working, or may be.
	doubt = 10
)

// Process is one to watch.
type Process struct {
	// Name is for messages, as in "the control plane".
	Name string
	// PID is 0 if it is not known.
	PID int
	// Vital says that nothing can go on without it.
	Vital bool
	// Ping returns nil once the process has answered. A Fault is reported at once, and any other error
	// counts as silence. Without a Ping, the sign of life is that the process uses any CPU time,
	// so it must have a timer that fires every second or sooner.
	Ping func(context.Context) error
}

// Condition is what is wrong with a process.
type Condition string

// The conditions, as they follow a process's name.
const (
	Exited  Condition = "has exited"
	Stopped Condition = "is stopped"
	Silent  Condition = "does not answer"
)

// Fault is a process that has died or hangs.
type Fault struct {
	Name      string
	PID       int
	Vital     bool
	Condition Condition
}

func (f Fault) Error() string {
	if f.PID == 0 {
		return fmt.Sprintf("%s %s", f.Name, f.Condition)
	}
	return fmt.Sprintf("%s (process %d) %s", f.Name, f.PID, f.Condition)
}

// Watch checks the processes again and again, and reports the faults of each round, even if there is none.
// It returns when ctx ends. Work that is over in a moment is not checked at all.
func Watch(ctx context.Context, list func() []Process, report func([]Fault)) {
	for pause(ctx, roundInterval) {
		if faults := Check(ctx, list(), watchPatience); ctx.Err() == nil {
			report(faults)
		}
	}
}

// Check returns when each process has shown that it is alive, or has used up the patience.
func Check(ctx context.Context, processes []Process, patience time.Duration) []Fault {
	faults := make([]Fault, len(processes))
	var checks sync.WaitGroup
	for i, p := range processes {
		checks.Go(func() { faults[i] = p.check(ctx, patience, func() sample { return observe(p.PID) }) })
	}
	checks.Wait()
	return slices.DeleteFunc(faults, func(f Fault) bool { return f == Fault{} })
}

// check returns the zero Fault if it finds none.
func (p Process) check(ctx context.Context, patience time.Duration, look func() sample) Fault {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answer := make(chan Fault, 1)
	if p.Ping != nil {
		go func() { answer <- p.pingUntilAnswered(ctx) }()
	}
	last := look()
	for patience > 0 {
		select {
		case <-ctx.Done():
			return Fault{}
		case fault := <-answer:
			return fault
		case <-time.After(tick):
		}
		now := look()
		used := now.cpuTime - last.cpuTime
		// An exit is reported by whoever waits for the process, or by the next round's Ping.
		if now.state == gone || p.Ping == nil && (used > 0 || now.state == unknown) {
			return Fault{}
		}
		patience -= chanceToAnswer(now.state, used, now.slowdown)
		last = now
	}
	if last.state == stopped {
		return Fault{Name: p.Name, PID: p.PID, Vital: p.Vital, Condition: Stopped}
	}
	return Fault{Name: p.Name, PID: p.PID, Vital: p.Vital, Condition: Silent}
}

func (p Process) pingUntilAnswered(ctx context.Context) Fault {
	for {
		err := p.Ping(ctx)
		if fault, isFault := errors.AsType[Fault](err); isFault {
			return fault
		}
		if err == nil || !pause(ctx, tick) {
			return Fault{}
		}
	}
}

// chanceToAnswer returns how much of a tick counts against a process that used some CPU time in it.
func chanceToAnswer(s state, used time.Duration, slowdown float64) time.Duration {
	switch {
	case s == runnable, used > tick/doubt:
		// Waiting for a CPU is not its fault, but an endless loop is.
		return used / doubt
	case s == waitingForDisk, s == unknown:
		return tick / doubt
	case s == stopped, used == 0:
		return tick
	}
	// It may be waiting for a process that is starved, such as this one.
	return time.Duration(float64(tick) / slowdown)
}

// state sums up what the threads of a process are doing.
type state int

const (
	unknown state = iota
	gone
	// stopped is by a signal or a debugger.
	stopped
	runnable
	waitingForDisk
	asleep
)

type sample struct {
	state    state
	cpuTime  time.Duration
	slowdown float64
}

func observe(pid int) sample {
	if pid == 0 {
		return sample{}
	}
	s, cpuTime := askKernel(pid)
	return sample{state: s, cpuTime: cpuTime, slowdown: loadaware.Slowdown()}
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// Child is a process that another has started.
type Child struct {
	PID  int
	Args []string
}
