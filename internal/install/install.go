package install

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
)

var errTimedOut = errors.New("timed out")

// Installer installs a project's components on one cluster, and removes them.
type Installer struct {
	Client *kube.Client
	// Owner tells the project from others on the cluster.
	Owner string
	// Images returns the built images, once the cluster can run them. Whatever
	// needs no image is installed meanwhile.
	Images      func(context.Context) (image.Set, error)
	CertManager cluster.CertManager
	// Dir and Env are for the components' commands. Undo has the one for each
	// component that has it: they are never taken from the cluster.
	Dir  string
	Env  []string
	Undo map[string]string
	// ForceConflicts takes fields over from other managers.
	ForceConflicts bool
	// FastPath hurries the pods that are replaced.
	FastPath bool
	// Stubs are the images whose containers run nothing.
	Stubs   config.Stubs
	Secrets *secret.Set
	Emit    event.Sink

	record *record
	// plan is the one that is being installed.
	plan Plan
}

// Installed reports whether the cluster has anything of the project's.
func (i *Installer) Installed(ctx context.Context) (bool, error) {
	found, err := readRecord(ctx, i.Client, i.Owner)
	return err == nil && len(found.Components) > 0, err
}

// Install brings each component to its plan as soon as those before it are
// ready, and then prunes what has left the plan. What is already as planned
// stays untouched. It returns the names of the components that are ready.
func (i *Installer) Install(ctx context.Context, plan Plan) (ready []string, err error) {
	i.plan = plan
	if i.record, err = readRecord(ctx, i.Client, i.Owner); err != nil {
		return nil, err
	}
	if !plan.runsCertManager() {
		if err := i.CertManager.StopCertManager(ctx); err != nil {
			return nil, err
		}
	}
	if err := i.makeWay(ctx, plan); err != nil {
		return nil, err
	}
	done := map[string]chan struct{}{}
	for _, component := range plan {
		done[component.Name] = make(chan struct{})
	}
	var mu sync.Mutex
	// Cancelled without a cause, so that the others' steps do not look like failures.
	others, stopOthers := context.WithCancel(ctx)
	defer stopOthers()
	var all sync.WaitGroup
	for _, component := range plan {
		all.Go(func() {
			for _, earlier := range component.After {
				select {
				case <-done[earlier.Name]:
				case <-others.Done():
					return
				}
			}
			failure := i.installOne(others, component)
			mu.Lock()
			defer mu.Unlock()
			if err = cmp.Or(err, failure); failure != nil {
				stopOthers()
				return
			}
			ready = append(ready, component.Name)
			close(done[component.Name])
		})
	}
	if all.Wait(); err != nil || ctx.Err() != nil {
		return ready, cmp.Or(err, context.Cause(ctx))
	}
	return ready, i.prune(ctx, plan)
}

func (i *Installer) installOne(ctx context.Context, component Component) (err error) {
	r := &rollout{Installer: i, component: component, step: "install " + component.Name}
	if component.mayUseImages() {
		if r.images, err = i.Images(ctx); err != nil {
			return err
		}
	}
	return i.Emit.Step(r.step, func() (string, error) {
		limited, cancel := context.WithTimeoutCause(ctx, component.Timeout, errTimedOut)
		defer cancel()
		detail, err := r.run(limited)
		for j := 0; err == nil && j < len(component.Wait); j++ {
			err = r.awaitSelected(limited, component.Wait[j])
		}
		if err != nil {
			return "", r.explain(ctx, err, limited.Err() != nil)
		}
		if component.SkipReady && detail != "" {
			detail += ", not awaited"
		}
		return detail, nil
	})
}

func (c Component) mayUseImages() bool {
	return c.chart != nil || c.Run != "" || slices.ContainsFunc(c.Objects, func(o Object) bool {
		return podTemplate(o) != nil || !isBuiltIn(o) && !o.is(kindCRD)
	})
}
