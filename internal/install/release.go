package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/install/helm"
)

// takeChartObjects fills the component from its chart's preview.
func (c *Component) takeChartObjects() {
	c.Objects, c.released = c.wrap(c.chart.CRDs), c.wrap(c.chart.Preview)
	// Helm cannot send a resource together with its CRD.
	for _, crd := range c.released {
		if slices.ContainsFunc(c.released, func(o Object) bool { return o.definedBy([]Object{crd}) }) && !helm.IsHook(crd.Unstructured) {
			c.Objects = append(c.Objects, crd)
		}
	}
}

// installRelease leaves a release that someone else installed as it is.
func (r *rollout) installRelease(ctx context.Context) (string, error) {
	chart := r.component.chart
	installed, err := chart.Find(r.Client)
	if err != nil {
		return "", err
	}
	if installed != nil && !r.record.hasRelease(chart.Release) {
		return "the cluster's own release is used", r.AwaitReady(ctx, installed.Objects)
	}
	images := r.imagesOfChart()
	if chart.Current(installed, images) && r.allExist(ctx, installed.Objects) {
		return "unchanged", r.AwaitReady(ctx, installed.Objects)
	}
	if err := r.remember(ctx, func(entry *installedComponent) { entry.Release = &chart.Release }); err != nil {
		return "", err
	}
	if err := r.awaitKinds(ctx); err != nil {
		return "", err
	}
	for i := 0; installed != nil && i < len(installed.Objects); i++ {
		r.inRelease = append(r.inRelease, refIn(chart.Release, installed.Objects[i]))
	}
	if installed != nil {
		if err := r.endLockout(ctx, r.component.wrap(installed.Objects)); err != nil {
			return "", err
		}
	}
	// An object that comes from another component has that one's manager.
	takesOver := r.record.any(func(c *installedComponent) bool {
		return slices.ContainsFunc(c.Created, func(ref objectRef) bool { return r.component.releases(ref) && !ref.in(r.inRelease) })
	})
	revision, err := chart.Install(ctx, r.Client, r, images, r.ForceConflicts || takesOver)
	if err == nil {
		err = r.record.change(ctx, func() {
			for _, entry := range r.record.Components {
				entry.Created = without(entry.Created, slices.DeleteFunc(slices.Clone(r.adopted), r.component.has))
			}
		})
	}
	if err != nil && strings.Contains(err.Error(), "conflict") && strings.Contains(err.Error(), "Apply failed") {
		err = fmt.Errorf("%w; %s", err, conflictAdvice)
	}
	return fmt.Sprintf("release %s, revision %d", chart.Name, revision), err
}

// awaitKinds waits for those that an operator has yet to define, which Helm would not.
func (r *rollout) awaitKinds(ctx context.Context) error {
	for _, object := range r.component.released {
		if !isBuiltIn(object) && !object.definedBy(r.component.released) && !strings.HasSuffix(object.GetKind(), "List") {
			if _, _, err := r.locate(ctx, Object{Unstructured: object.DeepCopy(), At: object.At}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rollout) imagesOfChart() string {
	if r.component.released == nil {
		return builds(r.images)
	}
	var used image.Set
	for _, object := range r.component.released {
		r.images.Rewrite(object.DeepCopy().Object, func(_ string, build image.Image) { used = append(used, build) })
	}
	return builds(used)
}

func builds(images image.Set) (text string) {
	for _, build := range images {
		text += build.ID + build.Ref
	}
	return text
}

func (r *rollout) allExist(ctx context.Context, objects []*unstructured.Unstructured) bool {
	return !slices.ContainsFunc(r.component.wrap(objects), func(object Object) bool {
		live, err := r.find(ctx, r.component.refTo(object))
		return live == nil && err == nil && !object.is(kindJob)
	})
}

func (c Component) wrap(objects []*unstructured.Unstructured) []Object {
	var wrapped []Object
	for _, object := range objects {
		wrapped = append(wrapped, Object{Unstructured: object, At: c.At})
	}
	return wrapped
}

// Dependent reports whether an object of a chart waits for its workloads.
func (r *rollout) Dependent(object *unstructured.Unstructured, all []*unstructured.Unstructured) bool {
	return stageOf(Object{Unstructured: object}, r.component.wrap(all)) == dependent
}

// Guards reports whether an object of a chart has a webhook that may refuse the chart's own pods.
func (r *rollout) Guards(object *unstructured.Unstructured, all []*unstructured.Unstructured) bool {
	configuration := Object{Unstructured: object}
	return configuration.is(kindMutating, kindValidating) && guardsPods(configuration, split(r.component.wrap(all))[workload])
}

// AwaitPods waits until each workload that Helm has sent has a pod.
func (r *rollout) AwaitPods(ctx context.Context, sent []*unstructured.Unstructured) error {
	return each(ctx, r.component.wrap(sent), r.awaitPodsCreated)
}

// AwaitReady waits for objects that Helm has sent, and for their webhooks.
func (r *rollout) AwaitReady(ctx context.Context, sent []*unstructured.Unstructured) error {
	s := split(r.component.wrap(sent))
	defer r.refreshVolumes(ctx, s[workload])()
	first := []step{{r.warnOfNodeRoles, s[workload]}, {r.awaitDefinition, s[definition]}}
	s[definition] = append(s[definition], copyObjects(split(r.component.Objects)[definition])...) // those of the folders crds
	return r.runSteps(ctx, slices.Concat(first, r.proofsFor(s), []step{{r.awaitReady, s[dependent]}}))
}
