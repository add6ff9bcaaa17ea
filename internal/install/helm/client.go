package helm

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	helmkube "helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
)

// Delegate takes the decisions that an install leaves to its caller: what may be sent, in which order, and when it is ready.
type Delegate interface {
	// Prepare takes the rendered objects, hooks too, and returns them as they are to be sent.
	Prepare(ctx context.Context, rendered []*unstructured.Unstructured) ([]*unstructured.Unstructured, error)
	// IsDependent reports whether an object can be accepted only once others among all are ready.
	IsDependent(object *unstructured.Unstructured, all []*unstructured.Unstructured) bool
	// MayBlockPods reports whether an object has a webhook that may refuse the pods of the workloads among all.
	MayBlockPods(object *unstructured.Unstructured, all []*unstructured.Unstructured) bool
	// AwaitPodsCreated waits until each workload has a pod.
	AwaitPodsCreated(ctx context.Context, objects []*unstructured.Unstructured) error
	// AwaitWorkloads waits until the pods are ready, but not for their webhooks.
	AwaitWorkloads(ctx context.Context, objects []*unstructured.Unstructured) error
	// AwaitReady waits for all the objects, and for their webhooks.
	AwaitReady(ctx context.Context, objects []*unstructured.Unstructured) error
	// AwaitBeforeHooks is AwaitReady, but reports false if it gave up on something that may need a hook.
	AwaitBeforeHooks(ctx context.Context, objects []*unstructured.Unstructured) (bool, error)
	// RestartFailing replaces the pods that failed for lack of a hook.
	RestartFailing(ctx context.Context, objects []*unstructured.Unstructured) error
	// HookFailed returns the error for a hook that did not complete.
	HookFailed(hook *unstructured.Unstructured, cause error) error
}

// kubeClient is what Helm uses of its client for Kubernetes.
type kubeClient interface {
	helmkube.Interface
	helmkube.InterfaceWaitOptions
}

// orderedClient is Helm's client with the Delegate's order and idea of readiness.
// Hooks that run after an install then find webhooks that answer.
type orderedClient struct {
	kubeClient
	// ctx is kept because Helm calls its client without one.
	ctx      context.Context
	delegate Delegate
	// rendered is set once Helm has rendered the chart, and goes on to the cluster.
	rendered bool
	// prepareErr is the error of Delegate.Prepare, without Helm's wrapping.
	prepareErr error
	// postEvent is that of the hooks which follow the objects in this run. If the chart has none, hooks is nil.
	postEvent release.HookEvent
	hooks     *postHooks
}

// Run is Helm's post-renderer.
func (c *orderedClient) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := parseObjects(rendered.String())
	if err != nil {
		return nil, err
	}
	c.rendered = true
	objects, c.prepareErr = c.delegate.Prepare(c.ctx, objects)
	if c.prepareErr != nil {
		return nil, c.prepareErr
	}
	if slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool { return runsOn(object, c.postEvent) }) {
		c.hooks = &postHooks{}
	}
	return bytes.NewBufferString(formatObjects(objects)), nil
}

// Create sends a hook, or else the chart's objects with the dependent ones last.
func (c *orderedClient) Create(resources helmkube.ResourceList, options ...helmkube.ClientCreateOption) (*helmkube.Result, error) {
	create := func(some helmkube.ResourceList) error {
		if len(some) == 0 {
			return nil
		}
		_, err := c.kubeClient.Create(copyOf(some), options...)
		return err
	}
	result := &helmkube.Result{Created: resources}
	if slices.ContainsFunc(objectsOf(resources), IsHook) {
		createHook := func() error { return c.untilAnswered(func() error { return create(resources) }) }
		if c.hooks != nil {
			c.hooks.createLast = createHook
		}
		return result, createHook()
	}
	first, dependents := c.splitDependents(resources)
	if err := c.sendBlockingWebhooksLast(first, create); err != nil || len(dependents) == 0 {
		return result, err
	}
	createDependents := func() error { return create(dependents) }
	if c.hooks != nil {
		c.hooks.pending = createDependents
		return result, nil
	}
	if err := c.delegate.AwaitReady(c.ctx, objectsOf(first)); err != nil {
		return result, err
	}
	return result, c.untilAnswered(createDependents)
}

// Update tries again while a webhook that it has just changed does not answer.
func (c *orderedClient) Update(original, target helmkube.ResourceList, options ...helmkube.ClientUpdateOption) (*helmkube.Result, error) {
	result := &helmkube.Result{}
	leaving := original.Difference(target)
	update := func() error {
		return c.sendBlockingWebhooksLast(target, func(some helmkube.ResourceList) error {
			// Helm deletes whatever is in the first list and not in the second.
			changes, err := c.kubeClient.Update(slices.Concat(original.Intersect(some), leaving), copyOf(some), options...)
			if changes != nil {
				result.Created = append(result.Created, changes.Created...)
			}
			return err
		})
	}
	if c.hooks != nil {
		return result, c.hooks.sendOrDefer(update)
	}
	return result, c.untilAnswered(update)
}

func (c *orderedClient) splitDependents(resources helmkube.ResourceList) (first, dependents helmkube.ResourceList) {
	all := objectsOf(resources)
	for i, object := range all {
		if c.delegate.IsDependent(object, all) {
			dependents = append(dependents, resources[i])
		} else {
			first = append(first, resources[i])
		}
	}
	return first, dependents
}

// sendBlockingWebhooksLast holds a new webhook back until the pods exist that it could refuse.
func (c *orderedClient) sendBlockingWebhooksLast(resources helmkube.ResourceList, send func(helmkube.ResourceList) error) error {
	all := objectsOf(resources)
	var first, last helmkube.ResourceList
	for i, object := range all {
		isNewBlocker := c.delegate.MayBlockPods(object, all) && apierrors.IsNotFound(new(*resources[i]).Get())
		// What Helm sends after a webhook must not slip past it.
		if isNewBlocker || len(last) > 0 && c.delegate.IsDependent(object, all) {
			last = append(last, resources[i])
		} else {
			first = append(first, resources[i])
		}
	}
	if err := send(first); err != nil || len(last) == 0 {
		return err
	}
	if err := c.delegate.AwaitPodsCreated(c.ctx, objectsOf(first)); err != nil {
		return err
	}
	return send(last)
}

func isUnanswered(err error) bool {
	if err == nil {
		return false
	}
	return strings.Contains(err.Error(), "failed calling webhook") || strings.Contains(err.Error(), "conversion webhook for")
}

// untilAnswered sends again while a webhook does not answer. If time runs out, it returns the last failure.
func (c *orderedClient) untilAnswered(send func() error) error {
	var failure error
	err := kube.PollEvery(c.ctx, time.Second, func() (bool, error) {
		failure = send()
		return !isUnanswered(failure), nil
	})
	if failure != nil {
		return failure
	}
	return err
}

// copyOf keeps the originals fit to be sent again: Helm replaces each object with the cluster's answer.
func copyOf(resources helmkube.ResourceList) helmkube.ResourceList {
	copies := make(helmkube.ResourceList, len(resources))
	for i, resource := range resources {
		copies[i] = new(*resource)
		copies[i].Object = resource.Object.DeepCopyObject()
	}
	return copies
}

func (c *orderedClient) GetWaiterWithOptions(strategy helmkube.WaitStrategy, options ...helmkube.WaitOption) (helmkube.Waiter, error) {
	own, err := c.kubeClient.GetWaiterWithOptions(strategy, options...)
	if err != nil {
		return nil, err
	}
	return waiter{Waiter: own, client: c}, nil
}

// waiter has the Delegate wait for the chart's objects. Helm still waits for hooks.
type waiter struct {
	helmkube.Waiter
	client *orderedClient
}

func (w waiter) Wait(resources helmkube.ResourceList, _ time.Duration) error {
	if w.client.hooks != nil {
		return w.client.awaitBeforeHooks(resources)
	}
	return w.client.delegate.AwaitReady(w.client.ctx, objectsOf(resources))
}

func (w waiter) WatchUntilReady(hook helmkube.ResourceList, timeout time.Duration) error {
	err := w.Waiter.WatchUntilReady(hook, timeout)
	if err != nil {
		err = w.repeatHook(hook, timeout, err)
	}
	if err != nil && len(hook) > 0 {
		return w.client.delegate.HookFailed(objectsOf(hook)[0], err)
	}
	return err
}

func objectsOf(resources helmkube.ResourceList) []*unstructured.Unstructured {
	objects := make([]*unstructured.Unstructured, len(resources))
	for i, resource := range resources {
		objects[i] = resource.Object.(*unstructured.Unstructured).DeepCopy()
	}
	return objects
}
