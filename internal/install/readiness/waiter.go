// Package readiness decides whether a component's objects are ready, and waits until they are.
// Ready means that tests can start: only pods of the new revision run, Services lead to them, and webhooks answer.
package readiness

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/plan"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/install/steps"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// noAnswer is the state of an object until the cluster has said anything about it.
const noAnswer = "the cluster did not answer"

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Waiter waits for the objects of one component. An object that does not become ready gives a *progress.NotReadyError.
type Waiter struct {
	Scope lookup.Scope
	// Plan is the one that is being installed, and Component is in it.
	Plan      plan.Plan
	Component plan.Component
	// Stubs are the images whose containers run nothing.
	Stubs config.Stubs
	// FastPath turns on what fastpath.go has.
	FastPath bool
}

// AwaitWorkloads takes objects that have been sent, and returns once only their new pods run and serve.
func (w *Waiter) AwaitWorkloads(ctx context.Context, stages manifest.Stages) error {
	if w.Component.SkipReady {
		return nil
	}
	workloads, prerequisites := stages[manifest.Workloads], stages[manifest.Prerequisites]
	return steps.Run(ctx,
		steps.Each(workloads, w.scaleDownOldLeader),
		steps.Each(slices.Concat(workloads, prerequisites, stages[manifest.Extensions]), w.AwaitReady),
		steps.Each(workloads, w.AwaitStable),
		steps.Each(workloads, w.awaitOldPodsGone),
		steps.Each(workloads, w.warnOfOldPods),
		steps.Each(prerequisites, w.awaitEndpoints),
	)
}

// AwaitServing is AwaitWorkloads, and then waits until the webhooks answer.
func (w *Waiter) AwaitServing(ctx context.Context, stages manifest.Stages) error {
	if w.Component.SkipReady {
		return nil
	}
	if err := w.AwaitWorkloads(ctx, stages); err != nil {
		return err
	}
	withWebhooks := slices.Concat(stages[manifest.Extensions], stages[manifest.Definitions], w.Plan.ConvertedBy(w.Component))
	return steps.ForEach(ctx, withWebhooks, w.awaitWebhooks)
}

// AwaitReady returns once one object's status says that it is ready.
func (w *Waiter) AwaitReady(ctx context.Context, object manifest.Object) error {
	// A CRD is awaited even with "ready: false", or its resources could not be applied.
	if w.Component.SkipReady && !object.Is(manifest.CRD) {
		return nil
	}
	if object.Is(manifest.APIService) && w.isStub(ctx, apiServiceBackend(object)) {
		w.Scope.Progress.Warn(object, "it cannot become available, since its server is a stub")
		return nil
	}
	_, query, err := w.Scope.Resolve(ctx, object)
	if err != nil {
		return err
	}
	reportsReady := w.reportsReady(ctx, object, query.Resource)
	return w.await(ctx, object, func(live manifest.Object) verdict { return judge(live, reportsReady) })
}

// reportsReady reports whether a custom resource can be expected to get a Ready condition.
func (w *Waiter) reportsReady(ctx context.Context, object manifest.Object, resource schema.GroupVersionResource) bool {
	if !object.IsCustom() || object.Is(manifest.APIService) {
		return false
	}
	if object.Group() == manifest.CertManagerGroup {
		return true
	}
	crd, err := w.Scope.Client.Dynamic.Resource(crdResource).Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
	if err != nil {
		return false
	}
	return slices.ContainsFunc(manifest.Of(crd).CRDVersions(), func(version manifest.CRDVersion) bool {
		return version.Resource.Version == resource.Version && version.HasReadyColumn
	})
}

// AwaitPodsCreated returns once a workload has made a pod from its present template. The pod need not be ready.
func (w *Waiter) AwaitPodsCreated(ctx context.Context, owner manifest.Object) error {
	if !owner.Is(manifest.Deployment, manifest.DaemonSet, manifest.StatefulSet) {
		return nil
	}
	return w.await(ctx, owner, func(live manifest.Object) verdict {
		overall := judge(live, false)
		overall.ready = overall.ready || hasNewPod(live)
		return overall
	})
}

// AwaitDefinition takes a Namespace or a CRD, and returns once objects can be made in it or of its kind.
func (w *Waiter) AwaitDefinition(ctx context.Context, object manifest.Object) error {
	if object.Is(manifest.Namespace) {
		return w.Scope.Client.AwaitNamespace(ctx, object.GetName())
	}
	if err := w.AwaitReady(ctx, object); err != nil {
		return err
	}
	for _, version := range object.CRDVersions() {
		if !version.Served {
			continue
		}
		if err := w.awaitDiscovery(ctx, version.Kind); err != nil {
			return &progress.NotReadyError{Object: object, State: "the cluster does not list its kind", Cause: err}
		}
	}
	return nil
}

func (w *Waiter) awaitDiscovery(ctx context.Context, kind schema.GroupVersionKind) error {
	return kube.Poll(ctx, func() (bool, error) {
		_, err := w.Scope.Client.FreshMapping(ctx, kind)
		if meta.IsNoMatchError(err) || kube.Transient(err) {
			return false, nil
		}
		return true, err
	})
}

// await watches an object until check passes or fails it, or until one of its pods has failed for good.
func (w *Waiter) await(ctx context.Context, object manifest.Object, check func(live manifest.Object) verdict) error {
	_, query, err := w.Scope.Resolve(ctx, object)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		if reason := w.awaitPodFailure(ctx, object); reason != "" {
			stop(&progress.NotReadyError{Object: object, State: reason})
		}
	}()
	last := verdict{state: noAnswer}
	err = w.Scope.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		if len(found) > 0 {
			last = check(manifest.Of(found[0]))
		} else {
			// A Job may remove itself when it has finished.
			last = verdict{ready: object.Is(manifest.Job), state: "it was deleted"}
		}
		return w.isFinal(object, last), nil
	})
	if podFailure, ok := errors.AsType[*progress.NotReadyError](err); ok {
		return podFailure
	}
	if err != nil || last.failed {
		return &progress.NotReadyError{Object: object, State: last.state, Cause: err}
	}
	return nil
}

// isFinal reports whether a verdict ends a wait. It shows the state of an object that is not ready.
func (w *Waiter) isFinal(object manifest.Object, v verdict) bool {
	if !v.ready {
		w.Scope.Progress.WaitingFor("%s: %s", object, v.state)
	}
	return v.ready || v.failed
}

// ignoreForbidden is for checks that a user with limited permissions has to do without.
func ignoreForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
