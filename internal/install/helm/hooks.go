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
// objects may need those hooks, so they are proved ready only afterwards.
type postHooks struct {
	// sent are the chart's objects, once Helm waits for them.
	sent helmkube.ResourceList
	// unsent sends what a webhook has yet to admit.
	unsent func() error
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

// sendOrKeep keeps for later what a webhook cannot admit yet.
func (h *postHooks) sendOrKeep(send func() error) error {
	err := send()
	if isUnanswered(err) {
		h.unsent = send
		return nil
	}
	h.unsent = nil
	return err
}

func (s *steered) awaitBeforeHooks(resources helmkube.ResourceList) error {
	s.hooks.sent = resources
	if s.hooks.unsent != nil {
		first, _ := s.splitDependents(resources)
		ready, err := s.installer.AwaitBeforeHooks(s.ctx, objectsOf(first))
		if err != nil {
			return err
		}
		s.hooks.early = !ready
		if err := s.hooks.sendOrKeep(s.hooks.unsent); err != nil || s.hooks.early || s.hooks.unsent != nil {
			return err
		}
	}
	ready, err := s.installer.AwaitBeforeHooks(s.ctx, objectsOf(resources))
	s.hooks.early = !ready
	return err
}

// repeatHook gives a hook that began early another try, if the workloads become ready without it.
func (w waiter) repeatHook(hook helmkube.ResourceList, timeout time.Duration, failure error) error {
	s := w.client
	if s.hooks == nil || !s.hooks.early || s.ctx.Err() != nil || s.installer.AwaitWorkloads(s.ctx, objectsOf(s.hooks.sent)) != nil {
		return failure
	}
	s.hooks.early = false
	if _, errs := s.Delete(hook, metav1.DeletePropagationForeground); len(errs) > 0 {
		return errs[0]
	}
	if err := w.WaitForDelete(hook, timeout); err != nil {
		return err
	}
	if err := s.hooks.createLast(); err != nil {
		return err
	}
	return w.Waiter.WatchUntilReady(hook, timeout)
}

// finish does what had to wait for the hooks.
func (s *steered) finish() error {
	if s.hooks == nil {
		return nil
	}
	if s.hooks.early {
		if err := s.installer.RestartFailing(s.ctx, objectsOf(s.hooks.sent)); err != nil {
			return err
		}
	}
	if s.hooks.unsent != nil {
		first, _ := s.splitDependents(s.hooks.sent)
		if err := s.installer.AwaitReady(s.ctx, objectsOf(first)); err != nil {
			return err
		}
		if err := s.untilAnswered(s.hooks.unsent); err != nil {
			return err
		}
	}
	return s.installer.AwaitReady(s.ctx, objectsOf(s.hooks.sent))
}
