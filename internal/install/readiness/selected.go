package readiness

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// AwaitExistence returns an object that something else is to create, once it exists.
func (w *Waiter) AwaitExistence(ctx context.Context, object manifest.Object) (kube.Stored, error) {
	_, query, err := w.Scope.Resolve(ctx, object)
	if err != nil {
		return kube.Stored{}, err
	}
	w.Scope.Progress.WaitingFor("%s: it does not exist", object)
	live := kube.Stored{Resource: query.Resource}
	err = w.Scope.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		if len(found) == 0 {
			return false, nil
		}
		live.Unstructured = found[0]
		return true, nil
	})
	if err != nil {
		return kube.Stored{}, &progress.NotReadyError{Object: object, State: "it does not exist", Cause: err}
	}
	return live, nil
}

// AwaitSelected takes an item of a component's "wait". It returns once that selects at least one object, and all are as it says.
func (w *Waiter) AwaitSelected(ctx context.Context, wait config.Wait) error {
	subject := manifest.NewRef(wait.APIVersion, wait.Kind, wait.Namespace, wait.Name).Object()
	subject.At = wait.At
	if wait.APIVersion == "" {
		kind, err := w.awaitKindInAnyGroup(ctx, wait.Kind)
		if err != nil {
			return &progress.NotReadyError{Object: subject, State: "the cluster has no kind " + wait.Kind, Cause: err}
		}
		subject.SetGroupVersionKind(kind)
	}
	_, query, err := w.Scope.Resolve(ctx, subject)
	if err != nil {
		return err
	}
	query.Labels = wait.Selector
	reportsReady := w.reportsReady(ctx, subject, query.Resource)
	var last verdict
	err = w.Scope.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		var decisive *unstructured.Unstructured
		decisive, last = judgeSelected(found, wait, reportsReady)
		if decisive != nil {
			subject.Unstructured = decisive
		}
		return w.isFinal(subject, last), nil
	})
	if err != nil || !last.ready {
		return &progress.NotReadyError{Object: subject, State: last.state, Cause: err}
	}
	return nil
}

func (w *Waiter) awaitKindInAnyGroup(ctx context.Context, kind string) (schema.GroupVersionKind, error) {
	var found schema.GroupVersionKind
	err := kube.Poll(ctx, func() (bool, error) {
		w.Scope.Progress.WaitingFor("the kind %s", kind)
		if mapping, err := w.Scope.Client.FindKind(ctx, schema.GroupKind{Kind: kind}, true); err == nil {
			found = mapping.GroupVersionKind
		}
		return !found.Empty(), nil
	})
	return found, err
}

// judgeSelected gives the verdict on all the objects that a wait selects, and returns the first that is not ready.
func judgeSelected(found []*unstructured.Unstructured, wait config.Wait, reportsReady bool) (*unstructured.Unstructured, verdict) {
	if len(found) == 0 && wait.Selector != "" {
		return nil, verdict{state: "there is none with the labels " + wait.Selector}
	}
	if len(found) == 0 {
		return nil, verdict{state: "it does not exist"}
	}
	for _, live := range found {
		result := judge(manifest.Of(live), reportsReady)
		if wait.Condition != "" {
			result = byCondition(manifest.Of(live), wait.Condition)
		}
		if !result.ready {
			return live, result
		}
	}
	return nil, verdict{ready: true}
}
