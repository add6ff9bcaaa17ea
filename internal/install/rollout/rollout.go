// Package rollout installs one component of a plan. It records what it is about to do, applies the
// objects stage by stage or runs the component's chart, patch or command, and waits until that is ready.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install/apply"
	"github.com/seatrial/seatrial/internal/install/inventory"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/plan"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/install/readiness"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
)

// Options are what the components of one install share.
type Options struct {
	Client *kube.Client
	Plan   plan.Plan
	Record *inventory.Record
	// StartCertManager starts the built-in cert-manager's controllers.
	StartCertManager func(context.Context) error
	Shell            Shell
	// ForceConflicts takes fields over from other managers.
	ForceConflicts bool
	// FastPath and Stubs are as in readiness.Waiter.
	FastPath bool
	Stubs    config.Stubs
	// Secrets learns the values of the Secrets that appear only on the cluster.
	Secrets *secret.Set
	Emit    event.Sink
}

// unchanged is the text beside the step of a component that needed no change.
const unchanged = "unchanged"

// rollout is the state of installing one component.
type rollout struct {
	Options
	component plan.Component
	images    imageset.Set
	step      string

	scope    lookup.Scope
	recorder inventory.Recorder
	applier  apply.Applier
	waiter   *readiness.Waiter

	// changed counts the objects that were created or changed.
	changed atomic.Int64

	mu sync.Mutex
	// applied has the objects that were sent, with their UIDs.
	applied []manifest.Ref
	// unsent has the names of the objects that were recorded as missing, until they are about to be sent.
	unsent map[manifest.Ref]bool
}

// Run installs a component with the project's built images, within the component's timeout. It is shown as one step.
func Run(ctx context.Context, options Options, component plan.Component, images imageset.Set) error {
	step := "install " + component.Name
	r := newRollout(options, component, images, step)
	return r.Emit.Step(step, func() (string, error) {
		limited, cancel := context.WithTimeoutCause(ctx, component.Timeout, progress.ErrTimedOut)
		defer cancel()
		detail, err := r.installAndWait(limited)
		if err != nil {
			return "", r.explain(ctx, err, limited.Err() != nil)
		}
		if detail == unchanged {
			r.Emit(event.StepUnchanged{Name: step})
		}
		if component.SkipReady && detail != "" {
			detail += ", not awaited"
		}
		return detail, nil
	})
}

func newRollout(options Options, component plan.Component, images imageset.Set, step string) *rollout {
	scope := lookup.Scope{Client: options.Client, Namespace: component.Namespace, Progress: progress.NewReporter(options.Emit, step)}
	r := &rollout{
		Options:   options,
		component: component,
		images:    images,
		step:      step,
		unsent:    map[manifest.Ref]bool{},
		scope:     scope,
		recorder:  options.Record.For(component.Name, component.Timeout),
	}
	r.waiter = &readiness.Waiter{Scope: scope, Plan: options.Plan, Component: component, Stubs: options.Stubs, FastPath: options.FastPath}
	r.applier = apply.Applier{
		Scope:           scope,
		Owner:           options.Record.FieldManager(),
		Siblings:        options.Record.SiblingFieldManagers(),
		ForceConflicts:  options.ForceConflicts,
		LikeHelm:        component.Chart != nil,
		BeforeOverwrite: r.recordRestorePatch,
	}
	return r
}

// installAndWait returns the text to show beside the step, as do the functions that it calls.
func (r *rollout) installAndWait(ctx context.Context) (string, error) {
	detail, err := r.install(ctx)
	if err != nil {
		return "", err
	}
	for _, wait := range r.component.Wait {
		if err := r.waiter.AwaitSelected(ctx, wait); err != nil {
			return "", err
		}
	}
	return detail, nil
}

func (r *rollout) install(ctx context.Context) (string, error) {
	switch {
	case r.component.Run != "":
		return r.runCommand(ctx)
	case r.component.Patch:
		return r.patchAll(ctx)
	case r.component.IsBuiltInCRDs():
		return r.installBuiltInCRDs(ctx)
	case r.component.Builtin != "":
		return r.installCertManager(ctx)
	case r.component.Chart != nil:
		return r.installChart(ctx)
	}
	return r.installObjects(ctx)
}

func (r *rollout) describeChanges(objects int) string {
	changed := int(r.changed.Load())
	switch {
	case changed == 0:
		return unchanged
	case changed < objects:
		return fmt.Sprintf("%d of %d objects changed", changed, objects)
	}
	return progress.Count(objects, "object")
}

// explain names the component, and adds what the cluster knows of the object at fault.
func (r *rollout) explain(ctx context.Context, failure error, timedOut bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	headline := fmt.Sprintf("the component %q cannot become ready", r.component.Name)
	if timedOut {
		headline = fmt.Sprintf(`the component %q was not ready within %s (its "timeout")`, r.component.Name, r.component.Timeout)
	}
	if notReady, ok := errors.AsType[*progress.NotReadyError](failure); ok {
		return fmt.Errorf("%s\n  %s", headline, strings.Join(r.waiter.Explain(ctx, notReady), "\n  "))
	}
	if timedOut {
		return fmt.Errorf("%s\n  %w", headline, failure)
	}
	return fmt.Errorf("cannot install the component %q: %w", r.component.Name, failure)
}
