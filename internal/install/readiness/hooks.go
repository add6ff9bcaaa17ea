package readiness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/install/steps"
	"github.com/seatrial/seatrial/internal/kube"
)

// longestWaitBeforeHooks limits the wait for what may itself be waiting for a hook.
const longestWaitBeforeHooks = 30 * time.Second

// AwaitBeforeHooks waits for those of a chart's objects that can become ready without the hooks that
// follow, and reports whether all of them did. Some charts need "helm install --wait", since their hooks call
// the operator. Others hang with it, since their pods need a hook's work. Nothing in a chart says which.
func (w *Waiter) AwaitBeforeHooks(ctx context.Context, sent []manifest.Object) (bool, error) {
	stages := manifest.Split(sent)
	if err := steps.ForEach(ctx, stages[manifest.Definitions], w.AwaitDefinition); err != nil {
		return false, err
	}
	if w.Component.SkipReady {
		return true, nil
	}
	stopRefreshing := w.RefreshVolumes(ctx, stages[manifest.Workloads])
	defer stopRefreshing()

	limited, giveUp := context.WithTimeout(ctx, min(longestWaitBeforeHooks, w.Component.Timeout/3))
	defer giveUp()
	watched := manifest.Split(manifest.Copy(sent)) // The waits write to the originals.
	go func() {
		defer giveUp()
		_ = kube.Poll(limited, func() (bool, error) { return w.mayNeedHooks(limited, watched), nil })
	}()
	err := steps.Run(limited,
		func(ctx context.Context) error { return w.AwaitWorkloads(ctx, stages) },
		steps.Each(slices.Concat(stages[manifest.Extensions], stages[manifest.Definitions]), w.awaitWebhooksWithBundles),
		steps.Each(stages[manifest.Dependents], w.AwaitReady),
	)
	if err == nil {
		return true, nil
	}
	if ctx.Err() != nil {
		return false, err
	}
	_, isNotReady := errors.AsType[*progress.NotReadyError](err)
	if limited.Err() != nil || isNotReady && w.mayNeedHooks(ctx, watched) {
		return false, nil //nolint:nilerr // The hooks may mend it, and everything is awaited again after them.
	}
	return false, err
}

// awaitWebhooksWithBundles passes over an object whose CA bundle a hook may be about to bring.
func (w *Waiter) awaitWebhooksWithBundles(ctx context.Context, object manifest.Object) error {
	if len(object.Webhooks()) == 0 {
		return nil
	}
	live, err := w.Scope.Find(ctx, object)
	if err != nil || live == nil {
		return err
	}
	if !object.AsksForCAInjection() && slices.ContainsFunc(manifest.Of(live.Unstructured).Webhooks(), manifest.Webhook.LacksCABundle) {
		return nil
	}
	return w.awaitWebhooks(ctx, object)
}

// mayNeedHooks reports whether a workload has crashed, or lacks a Secret or ConfigMap that no Certificate brings.
func (w *Waiter) mayNeedHooks(ctx context.Context, stages manifest.Stages) bool {
	for _, owner := range stages[manifest.Workloads] {
		if !owner.Is(manifest.CronJob) && w.lacksMount(ctx, owner, stages[manifest.Prerequisites]) {
			return true
		}
		if pods, _ := w.Scope.CurrentPods(ctx, owner); slices.ContainsFunc(pods, isFailing) {
			return true
		}
	}
	return false
}

func (w *Waiter) lacksMount(ctx context.Context, owner manifest.Object, prerequisites []manifest.Object) bool {
	for _, mount := range owner.Mounts(w.Scope.Namespace) {
		issuesIt := func(o manifest.Object) bool {
			return o.Is(manifest.Certificate) && o.Text("spec", "secretName") == mount.Name
		}
		if mount.Optional || slices.ContainsFunc(prerequisites, issuesIt) {
			continue
		}
		if live, err := lookup.Find(ctx, w.Scope.Client, mount.Ref); err == nil && live == nil {
			return true
		}
	}
	return false
}

// isFailing reports whether a pod has a container that has crashed or cannot be created, and has not become ready since.
func isFailing(pod corev1.Pod) bool {
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool {
		lacksConfig := c.State.Waiting != nil && c.State.Waiting.Reason == "CreateContainerConfigError"
		return !c.Ready && (c.RestartCount > 0 || c.State.Terminated != nil || lacksConfig)
	})
}

// RestartFailing replaces a workload's pods that failed before the hooks ran, so that neither their crashes nor their back-off count.
func (w *Waiter) RestartFailing(ctx context.Context, owner manifest.Object) error {
	if owner.Is(manifest.Pod, manifest.Job) {
		return nil // Nothing would make a bare Pod again, and a Job would count the deletion as a failure.
	}
	pods, err := w.Scope.CurrentPods(ctx, owner)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if !isFailing(pod) {
			continue
		}
		if err := w.deletePod(ctx, &pod); err != nil {
			return fmt.Errorf("restarting the pod %s of %s: %w", pod.Name, owner, err)
		}
	}
	return nil
}
