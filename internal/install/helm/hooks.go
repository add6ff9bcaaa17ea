package helm

import (
	"slices"
	"strings"
	"time"

	helmkube "helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// postHooks is the state of a run in which hooks follow the chart's objects. The
// objects may need those hooks, so they are awaited in full only afterwards.
type postHooks struct {
	// sent are the chart's objects, once Helm waits for them.
	sent helmkube.ResourceList
	// pending sends what a webhook has yet to admit.
	pending func() error
	// early is set if the hooks began before the workloads were ready.
	early bool
	// createLast creates the latest hook again.
	createLast func() error
}

func runsOn(object *unstructured.Unstructured, event release.HookEvent) bool {
	return slices.ContainsFunc(strings.Split(object.GetAnnotations()[release.HookAnnotation], ","), func(name string) bool {
		return strings.EqualFold(strings.TrimSpace(name), string(event))
	})
}

// sendOrDefer makes send pending if a webhook does not answer yet.
func (h *postHooks) sendOrDefer(send func() error) error {
	err := send()
	if isUnanswered(err) {
		h.pending = send
		return nil
	}
	h.pending = nil
	return err
}

func (c *orderedClient) awaitBeforeHooks(resources helmkube.ResourceList) error {
	c.hooks.sent = resources
	if c.hooks.pending != nil {
		first, _ := c.splitDependents(resources)
		ready, err := c.delegate.AwaitBeforeHooks(c.ctx, objectsOf(first))
		if err != nil {
			return err
		}
		c.hooks.early = !ready
		if err := c.hooks.sendOrDefer(c.hooks.pending); err != nil {
			return err
		}
		if c.hooks.early || c.hooks.pending != nil {
			return nil
		}
	}
	ready, err := c.delegate.AwaitBeforeHooks(c.ctx, objectsOf(resources))
	c.hooks.early = !ready
	return err
}

// repeatHook gives a hook that began early another try, if the workloads become ready without it.
func (w waiter) repeatHook(hook helmkube.ResourceList, timeout time.Duration, failure error) error {
	c := w.client
	if c.hooks == nil || !c.hooks.early || c.ctx.Err() != nil || c.delegate.AwaitWorkloads(c.ctx, objectsOf(c.hooks.sent)) != nil {
		return failure
	}
	c.hooks.early = false
	if _, errs := c.Delete(hook, metav1.DeletePropagationForeground); len(errs) > 0 {
		return errs[0]
	}
	if err := w.WaitForDelete(hook, timeout); err != nil {
		return err
	}
	if err := c.hooks.createLast(); err != nil {
		return err
	}
	return w.Waiter.WatchUntilReady(hook, timeout)
}

// finish does what had to wait for the hooks.
func (c *orderedClient) finish() error {
	if c.hooks == nil {
		return nil
	}
	if c.hooks.early {
		if err := c.delegate.RestartFailing(c.ctx, objectsOf(c.hooks.sent)); err != nil {
			return err
		}
	}
	if c.hooks.pending != nil {
		first, _ := c.splitDependents(c.hooks.sent)
		if err := c.delegate.AwaitReady(c.ctx, objectsOf(first)); err != nil {
			return err
		}
		if err := c.untilAnswered(c.hooks.pending); err != nil {
			return err
		}
	}
	return c.delegate.AwaitReady(c.ctx, objectsOf(c.hooks.sent))
}
