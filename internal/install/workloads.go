package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// revisionAnnotation holds a hash of a pod's template and built images. It
// rolls pods whose image was rebuilt, and tells new pods from old.
const revisionAnnotation = annotation.Revision

func revisionOf(owner Object) string {
	revision, _, _ := unstructured.NestedString(podTemplate(owner), "metadata", "annotations", revisionAnnotation)
	return revision
}

// applyWithBuilds applies an object that may name images.
func (r *rollout) applyWithBuilds(ctx context.Context, object Object) error {
	if _, _, err := r.locate(ctx, object); err != nil {
		return err
	}
	if err := r.stamp(object); err != nil {
		return fmt.Errorf("%s: %s: %w", object.At, object, err)
	}
	if podTemplate(object) != nil && !object.borrowed {
		if err := r.clearWay(ctx, object); err != nil {
			return fmt.Errorf("replacing %s: %w", object, err)
		}
	}
	return r.apply(ctx, object)
}

// stamp puts the builds into an object, and the revision into its pods.
func (r *rollout) stamp(object Object) error {
	sum := sha256.New()
	var named []string
	r.images.Rewrite(object.Object, func(name string, build image.Image) {
		if !slices.Contains(named, name) {
			named = append(named, name)
			sum.Write([]byte(build.ID))
			r.Emit(event.Note{Text: fmt.Sprintf("%s in %s is replaced by the build %s", name, object, cmp.Or(build.Ref, build.ShortID()))})
		}
	})
	template := podTemplate(object)
	// Someone else's pods are not rolled for the annotation alone.
	if template == nil || len(named) == 0 && (object.borrowed || r.component.Patch && object.is(kindPod)) {
		return nil
	}
	if err := json.NewEncoder(sum).Encode(template); err != nil {
		return err
	}
	// YAML generators leave nulls where nothing is set.
	for _, path := range [][]string{{"metadata", "annotations"}, {"metadata"}} {
		if value, found, _ := unstructured.NestedFieldNoCopy(template, path...); found && value == nil {
			unstructured.RemoveNestedField(template, path...)
		}
	}
	return unstructured.SetNestedField(template, fmt.Sprintf("%x", sum.Sum(nil)[:8]), "metadata", "annotations", revisionAnnotation)
}

// clearWay deletes a Job or Pod that has changed or failed, since neither can be
// updated, and pods that an earlier attempt left in back-off.
func (r *rollout) clearWay(ctx context.Context, owner Object) error {
	client, query, err := r.locate(ctx, owner)
	if err != nil {
		return err
	}
	live, err := client.Get(ctx, owner.GetName(), metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	if !owner.is(kindJob, kindPod) {
		return r.deleteStuckPods(ctx, live)
	}
	if revisionOf(Object{Unstructured: live}) == revisionOf(owner) && !judge(live, false).failed {
		return nil
	}
	if err := client.Delete(ctx, live.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}); ignoreNotFound(err) != nil {
		return err
	}
	return r.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) { return len(found) == 0, nil })
}

func (r *rollout) deleteStuckPods(ctx context.Context, owner *unstructured.Unstructured) error {
	query, hasPods := diagnose.PodsOf(owner)
	if !hasPods {
		return nil
	}
	pods := r.Client.Dynamic.Resource(query.Resource).Namespace(query.Namespace)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: query.Labels})
	if err != nil {
		return err
	}
	for _, pod := range list.Items {
		if _, ours := pod.GetAnnotations()[revisionAnnotation]; ours && diagnose.Stuck(&pod) {
			if err := ignoreNotFound(pods.Delete(ctx, pod.GetName(), metav1.DeleteOptions{})); err != nil {
				return err
			}
		}
	}
	return nil
}

// hopelessPod returns why a pod of the workload's revision will never be ready,
// or nothing once ctx ends.
func (r *rollout) hopelessPod(ctx context.Context, owner Object) (reason string) {
	query, hasPods := diagnose.PodsOf(owner.Unstructured)
	if !hasPods {
		return ""
	}
	_ = r.Client.Until(ctx, query, func(pods []*unstructured.Unstructured) (bool, error) {
		for _, pod := range pods {
			problem := diagnose.TerminalReason(pod)
			switch revision, ours := pod.GetAnnotations()[revisionAnnotation]; {
			case !diagnose.Stuck(pod) || !ours || pod.GetDeletionTimestamp() != nil:
			case revision == revisionOf(owner):
				reason = problem
				if problem != "" {
					return true, nil
				}
			case owner.is(kindStatefulSet):
				// It would wait for ever for a broken pod of the revision before.
				_ = r.Client.Typed.CoreV1().Pods(pod.GetNamespace()).Delete(ctx, pod.GetName(), *metav1.NewPreconditionDeleteOptions(string(pod.GetUID())))
			}
		}
		return false, nil
	})
	return reason
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func ignoreForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
