package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install/apply"
	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
)

// releaseRollout is the state of installing a component's Helm release. It is the helm.Delegate of that install.
type releaseRollout struct {
	*rollout
	chart *helm.Chart
	// previous are the objects of the release's last revision.
	previous []manifest.Ref
	// adopted are the objects that the release takes over from the project's other components.
	adopted []manifest.Ref
}

// installChart applies the chart's namespace and CRDs, and then has Helm install the rest.
func (r *rollout) installChart(ctx context.Context) (string, error) {
	if _, err := r.installObjects(ctx); err != nil {
		return "", err
	}
	return (&releaseRollout{rollout: r, chart: r.component.Chart}).installRelease(ctx)
}

// installRelease leaves a release that someone else installed as it is.
func (r *releaseRollout) installRelease(ctx context.Context) (string, error) {
	installed, err := r.chart.Find(r.Client)
	if err != nil {
		return "", err
	}
	if installed != nil && !r.Record.HasRelease(r.chart.Release) {
		return "the cluster's own release is used", r.AwaitReady(ctx, installed.Objects)
	}
	images := imageFingerprint(r.usedImages())
	if r.chart.IsUpToDate(installed, images) && r.allExist(ctx, installed.Objects) {
		return unchanged, r.AwaitReady(ctx, installed.Objects)
	}
	if err := r.recorder.SetRelease(ctx, r.chart.Release); err != nil {
		return "", err
	}
	if err := r.awaitKinds(ctx); err != nil {
		return "", err
	}
	if installed != nil {
		for _, object := range installed.Objects {
			r.previous = append(r.previous, r.chart.RefTo(object))
		}
		if err := r.removeBlockingWebhooks(ctx, r.wrap(installed.Objects), r.previous); err != nil {
			return "", err
		}
	}
	// An object that comes from another component still has that one's field manager.
	adopts := r.Record.CreatedAny(func(ref manifest.Ref) bool { return r.component.Releases(ref) && !ref.In(r.previous) })
	revision, err := r.chart.Install(ctx, r.Client, r, images, r.ForceConflicts || adopts)
	if err != nil {
		return "", withConflictAdvice(err)
	}
	if err := r.Record.ForgetCreated(ctx, slices.DeleteFunc(r.adopted, r.component.Has)); err != nil {
		return "", err
	}
	return fmt.Sprintf("release %s, revision %d", r.chart.Name, revision), nil
}

// withConflictAdvice goes by the text, since Helm does not keep the API server's error.
func withConflictAdvice(err error) error {
	if strings.Contains(err.Error(), "conflict") && strings.Contains(err.Error(), "Apply failed") {
		return fmt.Errorf("%w; %s", err, apply.ConflictAdvice)
	}
	return err
}

// awaitKinds waits for the kinds that an operator has yet to define, which Helm would not.
func (r *releaseRollout) awaitKinds(ctx context.Context) error {
	for _, object := range manifest.Copy(r.component.ChartObjects) {
		if object.IsBuiltIn() || object.DefinedBy(r.component.ChartObjects) || strings.HasSuffix(object.GetKind(), "List") {
			continue
		}
		if _, _, err := r.scope.Resolve(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// usedImages returns the built images that the chart names, or all of them if that is not known.
func (r *releaseRollout) usedImages() imageset.Set {
	if r.component.NeedsClusterToRender() {
		return r.images
	}
	var used imageset.Set
	for _, object := range r.component.ChartObjects {
		r.images.Rewrite(object.DeepCopy().Object, func(_ string, build imageset.Image) { used = append(used, build) })
	}
	return used
}

// allExist does not count Jobs, which may remove themselves.
func (r *releaseRollout) allExist(ctx context.Context, objects []*unstructured.Unstructured) bool {
	for _, object := range r.wrap(objects) {
		if live, err := r.scope.Find(ctx, object); err == nil && live == nil && !object.Is(manifest.Job) {
			return false
		}
	}
	return true
}

func (r *releaseRollout) wrap(objects []*unstructured.Unstructured) []manifest.Object {
	return manifest.Wrap(objects, r.component.At)
}
