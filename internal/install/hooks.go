package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
)

// longestWaitBeforeHooks limits the wait for what may itself be waiting for a hook.
const longestWaitBeforeHooks = 30 * time.Second

// AwaitBeforeHooks waits for what can become ready without the hooks that follow, and reports
// whether all of that did. Some charts need "helm install --wait", since their hooks call the
// operator. Others hang with it, since their pods need a hook's work. Nothing in a chart says which.
func (r *rollout) AwaitBeforeHooks(ctx context.Context, sent []*unstructured.Unstructured) (bool, error) {
	s := split(r.component.wrap(sent))
	if err := each(ctx, s[definition], r.awaitDefinition); err != nil || r.component.SkipReady {
		return true, err
	}
	defer r.refreshVolumes(ctx, s[workload])()
	limited, giveUp := context.WithTimeout(ctx, min(longestWaitBeforeHooks, r.component.Timeout/3))
	defer giveUp()
	// A copy, since the waits write to the objects.
	watched := split(copyObjects(r.component.wrap(sent)))
	go func() {
		defer giveUp()
		_ = kube.Poll(limited, func() (bool, error) { return r.mayNeedHooks(limited, watched), nil })
	}()
	err := r.runSteps(limited, slices.Concat(r.workloadProofs(s), []step{
		{r.awaitWebhooksWithBundles, slices.Concat(s[extension], s[definition])},
		{r.awaitReady, s[dependent]},
	}))
	if err == nil || ctx.Err() != nil {
		return err == nil, err
	}
	if _, isStuck := errors.AsType[*notReady](err); limited.Err() != nil || isStuck && r.mayNeedHooks(ctx, watched) {
		return false, nil
	}
	return false, err
}

// awaitWebhooksWithBundles passes over an object whose CA bundle a hook may be about to bring.
func (r *rollout) awaitWebhooksWithBundles(ctx context.Context, object Object) error {
	if len(webhooksOf(object)) == 0 {
		return nil
	}
	live, err := r.find(ctx, r.component.refTo(object))
	if live == nil {
		return err
	}
	if !object.asksForInjection() && slices.ContainsFunc(webhooksOf(Object{Unstructured: live.Unstructured}), lacksBundle) {
		return nil
	}
	return r.awaitWebhooks(ctx, object)
}

// mayNeedHooks reports whether a workload has crashed, or lacks a Secret or ConfigMap that no Certificate brings.
func (r *rollout) mayNeedHooks(ctx context.Context, s stages) bool {
	for _, owner := range s[workload] {
		for _, source := range r.mountsOf(owner) {
			isIssued := func(o Object) bool { return o.is(kindCertificate) && o.text("spec", "secretName") == source.Name }
			if source.optional || owner.is("CronJob.batch") || slices.ContainsFunc(s[support], isIssued) {
				continue
			}
			if live, err := r.find(ctx, source.objectRef); live == nil && err == nil {
				return true
			}
		}
		if pods, _ := r.currentPods(ctx, owner); slices.ContainsFunc(pods, isFailing) {
			return true
		}
	}
	return false
}

// isFailing reports whether a pod has a container that has crashed or cannot be made, and is not ready since.
func isFailing(pod corev1.Pod) bool {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return slices.ContainsFunc(statuses, func(c corev1.ContainerStatus) bool {
		waiting, ended := c.State.Waiting, c.State.Terminated
		return !c.Ready && (c.RestartCount > 0 || ended != nil || waiting != nil && waiting.Reason == "CreateContainerConfigError")
	})
}

// AwaitWorkloads waits for the pods of objects that Helm has sent, and not for their webhooks.
func (r *rollout) AwaitWorkloads(ctx context.Context, sent []*unstructured.Unstructured) error {
	s := split(r.component.wrap(sent))
	defer r.refreshVolumes(ctx, s[workload])()
	return r.runSteps(ctx, r.workloadProofs(s))
}

// RestartFailing replaces the pods that failed before the hooks ran, so that neither their crashes nor their back-off count.
func (r *rollout) RestartFailing(ctx context.Context, sent []*unstructured.Unstructured) error {
	return each(ctx, split(r.component.wrap(sent))[workload], func(ctx context.Context, owner Object) error {
		if owner.is(kindPod, kindJob) {
			return nil // Nothing would make the one again, and the other would count it as a failure.
		}
		pods, err := r.currentPods(ctx, owner)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			if !isFailing(pod) {
				continue
			}
			err := r.Client.Typed.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
			if ignoreNotFound(err) != nil {
				return fmt.Errorf("restarting the pod %s of %s: %w", pod.Name, owner, err)
			}
		}
		return nil
	})
}

// HookFailed has the hook diagnosed like any object that is not ready.
func (r *rollout) HookFailed(hook *unstructured.Unstructured, cause error) error {
	return &notReady{object: Object{Unstructured: hook, At: r.component.At}, state: "this hook of the chart did not complete", cause: cause}
}
