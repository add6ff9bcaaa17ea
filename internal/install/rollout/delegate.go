package rollout

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/seatrial/seatrial/internal/install/apply"
	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/install/steps"
	"github.com/seatrial/seatrial/internal/kube"
)

// This file has the methods of helm.Delegate, which documents them.

func (r *releaseRollout) Prepare(ctx context.Context, rendered []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	var prepared []*unstructured.Unstructured
	var hooks []manifest.Ref
	for _, object := range r.wrap(rendered) {
		generateHookName(object)
		ref := r.component.RefTo(object)
		live, err := lookup.Find(ctx, r.Client, ref)
		if err != nil && ref.Name != "" {
			return nil, err
		}
		switch r.decide(object, live) {
		case refuse:
			return nil, fmt.Errorf("%s: the chart has %s, and the cluster has one that seatrial did not create; "+
				"delete that, or have the chart use another name", object.At, object)
		case skip:
			continue
		case adopt:
			r.adopted = append(r.adopted, ref)
		case sendAsOwnHook:
			hooks = append(hooks, ref)
		}
		apply.DropPlaceholders(object, live != nil)
		r.Secrets.Learn(object.Object)
		if err := r.setImages(object); err != nil {
			return nil, err
		}
		prepared = append(prepared, object.Unstructured)
	}
	return prepared, r.recorder.AddHooks(ctx, hooks)
}

// generateHookName does what Helm 3 leaves to the API server, since server-side apply needs a name.
func generateHookName(object manifest.Object) {
	if prefix := object.GetGenerateName(); prefix != "" && object.GetName() == "" && helm.IsHook(object.Unstructured) {
		object.SetName(fmt.Sprintf("%.58s%s", prefix, rand.String(5)))
	}
}

// decision is what becomes of an object that a chart has rendered.
type decision int

const (
	send decision = iota
	// sendAsOwnHook also records the hook, so that it is deleted with the release.
	sendAsOwnHook
	// adopt sends an object that the project has created outside the release.
	adopt
	// skip uses the cluster's namespace or CRD as it is.
	skip
	// refuse fails the install, since the cluster's object is someone else's.
	refuse
)

// decide keeps Helm away from other people's objects. By itself, Helm would replace whatever has
// a hook's name, and adopt what merely has a release's labels. live is the cluster's object of that name, or nil.
func (r *releaseRollout) decide(object manifest.Object, live *kube.Stored) decision {
	if helm.IsTest(object.Unstructured) {
		return send
	}
	if helm.IsHook(object.Unstructured) {
		return r.decideHook(object, live)
	}
	ref := r.component.RefTo(object)
	switch {
	case live == nil || ref.In(r.previous):
		return send
	case r.Record.Created(ref.WithUID(live.GetUID())):
		return adopt
	case helm.IsKept(object.Unstructured) && helm.ReleaseNameOf(live.Unstructured) == r.chart.Name:
		return send // An earlier install of this release left it behind.
	case object.Is(manifest.Namespace, manifest.CRD):
		return skip
	}
	return refuse
}

func (r *releaseRollout) decideHook(hook manifest.Object, live *kube.Stored) decision {
	isOurs := live == nil || r.Record.HasHook(r.component.RefTo(hook))
	isKept := helm.IsKept(hook.Unstructured)
	switch {
	case isOurs && (isKept || hook.GetName() == ""):
		return send
	case isOurs:
		return sendAsOwnHook
	case hook.Is(manifest.Namespace, manifest.CRD):
		return skip
	case isKept && helm.IsHook(live.Unstructured):
		return send // An earlier install left it behind.
	}
	return refuse
}

func (r *releaseRollout) IsDependent(object *unstructured.Unstructured, all []*unstructured.Unstructured) bool {
	return manifest.Of(object).Stage(r.wrap(all)) == manifest.Dependents
}

func (r *releaseRollout) MayBlockPods(object *unstructured.Unstructured, all []*unstructured.Unstructured) bool {
	configuration := manifest.Of(object)
	// The kind is checked first, since this is asked of every object and Split is slow.
	return configuration.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks) &&
		configuration.MayBlock(manifest.Split(r.wrap(all))[manifest.Workloads])
}

func (r *releaseRollout) AwaitPodsCreated(ctx context.Context, sent []*unstructured.Unstructured) error {
	return steps.ForEach(ctx, r.wrap(sent), r.waiter.AwaitPodsCreated)
}

func (r *releaseRollout) AwaitWorkloads(ctx context.Context, sent []*unstructured.Unstructured) error {
	stages := manifest.Split(r.wrap(sent))
	stopRefreshing := r.waiter.RefreshVolumes(ctx, stages[manifest.Workloads])
	defer stopRefreshing()
	return r.waiter.AwaitWorkloads(ctx, stages)
}

func (r *releaseRollout) AwaitReady(ctx context.Context, sent []*unstructured.Unstructured) error {
	stages := manifest.Split(r.wrap(sent))
	stopRefreshing := r.waiter.RefreshVolumes(ctx, stages[manifest.Workloads])
	defer stopRefreshing()
	err := steps.Run(ctx,
		steps.Each(stages[manifest.Workloads], r.waiter.WarnOfNodeRoles),
		steps.Each(stages[manifest.Definitions], r.waiter.AwaitDefinition),
	)
	if err != nil {
		return err
	}
	// The CRDs that were applied ahead of the release may have conversion webhooks that it serves.
	appliedEarlier := manifest.Copy(manifest.Split(r.component.Objects)[manifest.Definitions])
	stages[manifest.Definitions] = append(stages[manifest.Definitions], appliedEarlier...)
	if err := r.waiter.AwaitServing(ctx, stages); err != nil {
		return err
	}
	return steps.ForEach(ctx, stages[manifest.Dependents], r.waiter.AwaitReady)
}

func (r *releaseRollout) AwaitBeforeHooks(ctx context.Context, sent []*unstructured.Unstructured) (bool, error) {
	return r.waiter.AwaitBeforeHooks(ctx, r.wrap(sent))
}

func (r *releaseRollout) RestartFailing(ctx context.Context, sent []*unstructured.Unstructured) error {
	return steps.ForEach(ctx, manifest.Split(r.wrap(sent))[manifest.Workloads], r.waiter.RestartFailing)
}

// HookFailed has the hook diagnosed like any object that is not ready.
func (r *releaseRollout) HookFailed(hook *unstructured.Unstructured, cause error) error {
	object := manifest.Object{Unstructured: hook, At: r.component.At}
	return &progress.NotReadyError{Object: object, State: "this hook of the chart did not complete", Cause: cause}
}
