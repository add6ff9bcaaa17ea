package install

import (
	"context"
	"sync"

	"github.com/seatrial/seatrial/internal/install/plan"
)

// inDependencyOrder calls install for each component as soon as that has succeeded for those that the component
// waits for. The first failure cancels the others. It returns the names of the components that succeeded.
func inDependencyOrder(ctx context.Context, p plan.Plan, install func(context.Context, plan.Component) error) ([]string, error) {
	done := map[string]chan struct{}{}
	for _, component := range p {
		done[component.Name] = make(chan struct{})
	}
	// An errgroup would cancel with the failure as the cause, and the others' steps would then look like failures too.
	running, cancel := context.WithCancel(ctx)
	defer cancel()

	var mu sync.Mutex
	var succeeded []string
	var firstFailure error
	var all sync.WaitGroup
	for _, component := range p {
		all.Go(func() {
			for _, earlier := range component.After {
				select {
				case <-done[earlier.Name]:
				case <-running.Done():
					return
				}
			}
			err := install(running, component)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				succeeded = append(succeeded, component.Name)
				close(done[component.Name])
			} else if firstFailure == nil {
				firstFailure = err
				cancel()
			}
		})
	}
	all.Wait()
	if firstFailure != nil {
		return succeeded, firstFailure
	}
	return succeeded, context.Cause(ctx)
}
