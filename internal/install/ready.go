package install

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// verdict is how far an object is. With neither flag set, it is on its way.
type verdict struct {
	ready, failed bool
	state         string
}

// judge corrects kstatus, which calls a running Job, a failed Pod and a custom
// resource without status current, and a Pod's first crash final. Of workloads
// that do not roll, it calls some current at once and others never.
func judge(live *unstructured.Unstructured, reportsReady bool) verdict {
	object := Object{Unstructured: live}
	switch {
	case object.is(kindJob):
		if failure := kube.Condition(live, "Failed"); failure.Status == metav1.ConditionTrue {
			return verdict{failed: true, state: "it failed: " + failure.Message}
		}
		suspended, _, _ := unstructured.NestedBool(live.Object, "spec", "suspend")
		return verdict{ready: suspended || byCondition(live, "Complete").ready, state: "it is not complete"}
	case object.is(kindPod):
		phase := object.text("status", "phase")
		if reason := diagnose.TerminalReason(live); reason != "" || phase == "Failed" {
			return verdict{failed: true, state: cmp.Or(reason, "it failed")}
		}
		return verdict{ready: phase == "Succeeded" || byCondition(live, "Ready").ready, state: "it is " + phase + " and not ready"}
	case object.is("PersistentVolumeClaim"):
		return verdict{ready: true} // It may be bound only when a pod uses it.
	case object.is(kindAPIService):
		return byCondition(live, "Available")
	case object.updatesOnDelete() || object.isPaused() || object.is("ReplicationController"):
		return byReadyPods(object)
	case reportsReady:
		return byCondition(live, "Ready")
	}
	result, err := status.Compute(live)
	if err != nil {
		return verdict{ready: true} // A status of another shape says nothing that we can read.
	}
	if refusal := kube.Condition(live, "ReplicaFailure"); refusal.Status == metav1.ConditionTrue {
		result.Message = refusal.Message
	} else if strings.HasPrefix(result.Message, "Pending termination") {
		result.Message = "its old pods stay until the new ones are ready"
	}
	return verdict{ready: result.Status == status.CurrentStatus, failed: result.Status == status.FailedStatus, state: result.Message}
}

func byCondition(live *unstructured.Unstructured, kind string) verdict {
	condition := kube.Condition(live, kind)
	if condition.Status == "" || condition.ObservedGeneration != 0 && condition.ObservedGeneration < live.GetGeneration() {
		return verdict{state: "its controller has not reported " + kind}
	}
	return verdict{ready: condition.Status == metav1.ConditionTrue, state: "it is not " + kind + ": " + cmp.Or(condition.Message, condition.Reason)}
}

// reportsReady reports whether a custom resource promises a Ready condition, by
// having a column for it.
func (r *rollout) reportsReady(ctx context.Context, object Object, resource schema.GroupVersionResource) bool {
	if isBuiltIn(object) || object.is(kindCRD, kindAPIService) {
		return false
	}
	if object.group() == certManagerGroup {
		return true
	}
	crd, err := r.Client.Dynamic.Resource(crdResource).Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
	if err != nil {
		return false
	}
	for _, version := range items(crd.Object, "spec", "versions") {
		if version["name"] == resource.Version {
			return HasReadyColumn(version)
		}
	}
	return false
}

// readyColumn matches the path to the object's own condition whose type is exactly Ready.
var readyColumn = regexp.MustCompile(`^\.status\.conditions\[\s*\?\(\s*@\.type\s*==\s*("Ready"|'Ready')\s*\)\s*\]`)

// HasReadyColumn reports whether an entry of a CRD's spec.versions has a printer
// column for the condition Ready, which its controller can then be expected to set.
func HasReadyColumn(version map[string]any) bool {
	return slices.ContainsFunc(items(version, "additionalPrinterColumns"), func(column map[string]any) bool {
		path, _ := column["jsonPath"].(string)
		return readyColumn.MatchString(path)
	})
}

func (r *rollout) awaitReady(ctx context.Context, object Object) error {
	if r.component.SkipReady && !object.is(kindCRD) {
		return nil // A CRD is awaited all the same, or its resources could not be applied.
	}
	if object.is(kindAPIService) && r.isStub(ctx, apiServiceBackend(object)) {
		r.warn(object, "it cannot become available, since its server is a stub")
		return nil
	}
	_, query, err := r.locate(ctx, object)
	if err != nil {
		return err
	}
	reportsReady := r.reportsReady(ctx, object, query.Resource)
	return r.await(ctx, object, func(live *unstructured.Unstructured) verdict { return judge(live, reportsReady) })
}

func (r *rollout) awaitPodsCreated(ctx context.Context, owner Object) error {
	if !owner.is(kindDeployment, kindDaemonSet, kindStatefulSet) {
		return nil
	}
	return r.await(ctx, owner, func(live *unstructured.Unstructured) verdict {
		overall := judge(live, false)
		overall.ready = overall.ready || hasNewPod(Object{Unstructured: live})
		return overall
	})
}

// awaitDefinition returns once objects can be made in a namespace or of a kind.
func (r *rollout) awaitDefinition(ctx context.Context, object Object) error {
	if object.is(kindNamespace) {
		return r.Client.AwaitNamespace(ctx, object.GetName())
	}
	if err := r.awaitReady(ctx, object); err != nil {
		return err
	}
	for _, version := range items(object.Object, "spec", "versions") {
		if name, _ := version["name"].(string); version["served"] == true {
			kind := schema.GroupVersionKind{Group: object.text("spec", "group"), Version: name, Kind: object.text("spec", "names", "kind")}
			err := kube.Poll(ctx, func() (bool, error) {
				_, err := r.Client.FreshMapping(ctx, kind)
				if meta.IsNoMatchError(err) || kube.Transient(err) {
					return false, nil
				}
				return true, err
			})
			if err != nil {
				return &notReady{object: object, state: "the cluster does not list its kind", cause: err}
			}
		}
	}
	return nil
}

// await watches an object until it passes or fails, or one of its pods is past hope.
func (r *rollout) await(ctx context.Context, object Object, check func(*unstructured.Unstructured) verdict) error {
	_, query, err := r.locate(ctx, object)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		if reason := r.hopelessPod(ctx, object); reason != "" {
			stop(&notReady{object: object, state: reason})
		}
	}()
	last := verdict{state: "the cluster did not answer"}
	err = r.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		if len(found) > 0 {
			last = check(found[0])
		} else {
			// A Job may remove itself when it is over.
			last = verdict{ready: object.is(kindJob), state: "it was deleted"}
		}
		if !last.ready {
			r.waitingFor("%s: %s", object, last.state)
		}
		return last.ready || last.failed, nil
	})
	if stuck, isStuck := errors.AsType[*notReady](err); isStuck {
		return stuck
	}
	if err != nil || last.failed {
		return &notReady{object: object, state: last.state, cause: err}
	}
	return nil
}
