package environment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/watchdog"
)

// processes lists all that run on this machine for the environment. It may be called beside Converge.
func (e *Environment) processes(ctx context.Context, client *kube.Client) []watchdog.Process {
	var processes []watchdog.Process
	if watched, ok := e.cluster.(cluster.Watched); ok {
		processes = watched.Processes(ctx, client)
	}
	return append(processes, daemon.Processes(ctx, e.dirAlias)...)
}

// whileAnswering runs work with a context that ends when a vital process hangs, and then
// gives that as the reason. The fault of any other process is a warning.
func (e *Environment) whileAnswering(ctx context.Context, work func(context.Context) error) error {
	answering, end := context.WithCancel(ctx)
	defer end()
	// A later cluster in the same folder is not the one that client talks to.
	watching, stopWatching := context.WithCancel(answering)
	go func() {
		defer stopWatching()
		e.cluster.Wait(watching)
	}()
	client := e.client
	var hung []watchdog.Fault
	var watcher sync.WaitGroup
	watcher.Go(func() {
		watchdog.Watch(watching, func() []watchdog.Process { return e.processes(watching, client) }, func(faults []watchdog.Fault) {
			if slices.ContainsFunc(faults, isVital) {
				hung = slices.DeleteFunc(faults, func(fault watchdog.Fault) bool { return !fault.Vital })
				end()
				return
			}
			e.warnOfChanges(faults)
		})
	})
	err := work(answering)
	end()
	watcher.Wait()
	if len(hung) > 0 {
		return e.explainFaults(hung...)
	}
	return err
}

func isVital(fault watchdog.Fault) bool { return fault.Vital }

// knownFaults are those that the user has been warned of, and that have not passed.
type knownFaults struct {
	mu     sync.Mutex
	faults []watchdog.Fault
}

func (e *Environment) warnOfChanges(faults []watchdog.Fault) {
	e.known.mu.Lock()
	defer e.known.mu.Unlock()
	for _, fault := range faults {
		if !slices.Contains(e.known.faults, fault) {
			e.manager.warn(e.explainFaults(fault))
		}
	}
	for _, earlier := range e.known.faults {
		persists := slices.ContainsFunc(faults, func(fault watchdog.Fault) bool { return fault.Name == earlier.Name })
		if !persists && earlier.Condition != watchdog.Exited {
			e.Emit(event.Note{Text: earlier.Name + " no longer hangs"})
		}
	}
	e.known.faults = faults
}

// explainFaults adds what to do, unless the environment ends with this command anyway.
func (e *Environment) explainFaults(faults ...watchdog.Fault) error {
	var lines []string
	for _, fault := range faults {
		if e.owner != nil {
			lines = append(lines, fault.Error())
		} else {
			lines = append(lines, fault.Error()+"; "+remedyFor(fault))
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

func remedyFor(fault watchdog.Fault) string {
	switch fault.Condition {
	case watchdog.Exited:
		return "`seatrial up` starts it again"
	case watchdog.Stopped:
		return fmt.Sprintf("`kill -CONT %d` resumes it, or `seatrial down` ends the environment", fault.PID)
	}
	return "`seatrial down` ends the environment"
}
