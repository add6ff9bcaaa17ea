package install

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// awaitExistence returns an object that something else is to create.
func (r *rollout) awaitExistence(ctx context.Context, object Object) (live kube.Stored, err error) {
	_, query, err := r.locate(ctx, object)
	if err != nil {
		return live, err
	}
	r.waitingFor("%s: it does not exist", object)
	err = r.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		if len(found) > 0 {
			live = kube.Stored{Unstructured: found[0], Resource: query.Resource}
		}
		return len(found) > 0, nil
	})
	if err != nil {
		return live, &notReady{object: object, state: "it does not exist", cause: err}
	}
	return live, nil
}

// awaitSelected returns once at least one object is as an item of "wait" says, and all are.
func (r *rollout) awaitSelected(ctx context.Context, wait config.Wait) error {
	subject := newRef(wait.APIVersion, wait.Kind, wait.Namespace, wait.Name).object()
	subject.At = wait.At
	err := kube.Poll(ctx, func() (bool, error) {
		if subject.GetAPIVersion() != "" {
			return true, nil
		}
		r.waitingFor("the kind %s", wait.Kind)
		if mapping, err := r.Client.FindKind(ctx, schema.GroupKind{Kind: wait.Kind}, true); err == nil {
			subject.SetGroupVersionKind(mapping.GroupVersionKind)
		}
		return subject.GetAPIVersion() != "", nil
	})
	if err != nil {
		return &notReady{object: subject, state: "the cluster has no kind " + wait.Kind, cause: err}
	}
	_, query, err := r.locate(ctx, subject)
	if err != nil {
		return err
	}
	query.Labels = wait.Selector
	reportsReady := r.reportsReady(ctx, subject, query.Resource)
	stuck := &notReady{object: subject}
	stuck.cause = r.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		last := verdict{state: "it does not exist"}
		if wait.Selector != "" {
			last.state = "there is none with the labels " + wait.Selector
		}
		for i := 0; i < len(found) && (i == 0 || last.ready); i++ {
			if stuck.object.Unstructured, last = found[i], judge(found[i], reportsReady); wait.Condition != "" {
				last = byCondition(found[i], wait.Condition)
			}
		}
		if stuck.state = last.state; last.ready {
			stuck.state = ""
		} else {
			r.waitingFor("%s: %s", stuck.object, last.state)
		}
		return last.ready || last.failed, nil
	})
	if stuck.cause == nil && stuck.state == "" {
		return nil
	}
	return stuck
}
