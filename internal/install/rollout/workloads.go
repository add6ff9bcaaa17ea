package rollout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/readiness"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// applyWithImages applies an object that may name the project's images.
func (r *rollout) applyWithImages(ctx context.Context, object manifest.Object) error {
	client, query, err := r.scope.Resolve(ctx, object)
	if err != nil {
		return err
	}
	if err := r.setImages(object); err != nil {
		return fmt.Errorf("%s: %s: %w", object.At, object, err)
	}
	if object.HasPods() && !object.Preexisting {
		if err := r.deleteStale(ctx, client, query, object); err != nil {
			return fmt.Errorf("replacing %s: %w", object, err)
		}
	}
	return r.apply(ctx, object)
}

// setImages puts the built images into an object, and annotation.Revision into its pods.
func (r *rollout) setImages(object manifest.Object) error {
	sum := sha256.New()
	var replaced []string
	r.images.Rewrite(object.Object, func(name string, build imageset.Image) {
		if slices.Contains(replaced, name) {
			return
		}
		replaced = append(replaced, name)
		sum.Write([]byte(build.ID))
		text := fmt.Sprintf("%s in %s is replaced by the build %s", name, object, cmp.Or(build.Ref, build.ShortID()))
		r.Emit(event.Note{Text: text, Step: r.step})
	})
	template := object.PodTemplate()
	// Someone else's pods are not rolled for the annotation alone.
	isForeign := object.Preexisting || r.component.Patch && object.Is(manifest.Pod)
	if template == nil || isForeign && len(replaced) == 0 {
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
	return unstructured.SetNestedField(template, fmt.Sprintf("%x", sum.Sum(nil)[:8]), "metadata", "annotations", annotation.Revision)
}

// imageFingerprint returns a text that changes whenever one of the images does.
func imageFingerprint(images imageset.Set) string {
	var text strings.Builder
	for _, build := range images {
		text.WriteString(build.ID + build.Ref)
	}
	return text.String()
}

// deleteStale deletes a Job or Pod that has changed or failed, since neither can be
// updated. Of another workload, it deletes the pods that an earlier attempt left in back-off.
func (r *rollout) deleteStale(ctx context.Context, client dynamic.ResourceInterface, query kube.Query, owner manifest.Object) error {
	live, err := client.Get(ctx, owner.GetName(), metav1.GetOptions{})
	if err != nil {
		return lookup.IgnoreNotFound(err)
	}
	if !owner.Is(manifest.Job, manifest.Pod) {
		return r.deleteStuckPods(ctx, live)
	}
	if manifest.Of(live).Revision() == owner.Revision() && !readiness.HasFailed(manifest.Of(live)) {
		return nil
	}
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}
	if err := client.Delete(ctx, live.GetName(), options); lookup.IgnoreNotFound(err) != nil {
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
		if _, isOurs := pod.GetAnnotations()[annotation.Revision]; !isOurs || !diagnose.Controls(owner, &pod) || !diagnose.Stuck(&pod) {
			continue
		}
		if err := pods.Delete(ctx, pod.GetName(), metav1.DeleteOptions{}); lookup.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
