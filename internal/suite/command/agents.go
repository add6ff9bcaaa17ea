package command

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/command/agent"
)

// agents are seatrial's end of the agents in one run of a command.
type agents struct {
	server  *agent.Server
	overlay agent.Overlay
	// variables put the agents into the command's test processes.
	variables map[string]string
	specs     specList
	// greeted says that a process had an agent.
	greeted bool
}

// startAgents reports Ginkgo's specs. If between has hooks, it also holds Go's and pytest's tests for them.
func startAgents(ctx context.Context, options agent.GoOptions, between *boundaries) (*agents, error) {
	options.AllTests = len(between.hooks) > 0
	overlay, err := agent.NewOverlay(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("preparing to follow the command's Go tests: %w", err)
	}
	a := &agents{overlay: overlay, variables: map[string]string{}}
	maps.Copy(a.variables, overlay.Variables)
	if options.AllTests {
		variables, err := agent.ForPytest(options.Scratch, options.Env)
		if err != nil {
			return nil, fmt.Errorf("preparing to follow pytest: %w", err)
		}
		maps.Copy(a.variables, variables)
	}
	if len(a.variables) == 0 {
		return a, nil
	}
	a.server, err = agent.Listen(func(message agent.Message) {
		a.greeted = true
		a.specs.record(message)
		if options.AllTests {
			between.handle(ctx, message)
		}
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(a.variables, a.server.Variables())
	return a, nil
}

// stop fails if Go may have run other tests than those that are in the project now.
func (a *agents) stop() error {
	if a.server == nil {
		return nil
	}
	a.server.Close()
	outdated := a.overlay.Outdated()
	if len(outdated) == 0 || !a.greeted {
		return nil
	}
	for i, path := range outdated {
		outdated[i] = input.Display(path)
	}
	return fmt.Errorf(`%s changed while the command ran, and Go compiled the earlier text; `+
		`if the command writes tests, move that part to the suite's "setup"`, strings.Join(outdated, ", "))
}
