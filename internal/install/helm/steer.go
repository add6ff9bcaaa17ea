package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	helmkube "helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/kube"
)

// Installer is what Helm leaves to its caller.
type Installer interface {
	// Admit takes the rendered objects, hooks too, and returns them as they are to be sent.
	Admit(ctx context.Context, rendered []*unstructured.Unstructured) ([]*unstructured.Unstructured, error)
	// Dependent reports whether an object can be accepted only once others of all are ready.
	Dependent(object *unstructured.Unstructured, all []*unstructured.Unstructured) bool
	// Guards reports whether an object has a webhook that may refuse the pods of all.
	Guards(object *unstructured.Unstructured, all []*unstructured.Unstructured) bool
	// AwaitPods waits until each workload has a pod, AwaitWorkloads until those are ready, and AwaitReady for everything.
	AwaitPods(ctx context.Context, objects []*unstructured.Unstructured) error
	AwaitWorkloads(ctx context.Context, objects []*unstructured.Unstructured) error
	AwaitReady(ctx context.Context, objects []*unstructured.Unstructured) error
	// AwaitBeforeHooks reports false if it gave up on something that may need a hook.
	AwaitBeforeHooks(ctx context.Context, objects []*unstructured.Unstructured) (bool, error)
	// RestartFailing gives a new start to the pods that failed for lack of a hook.
	RestartFailing(ctx context.Context, objects []*unstructured.Unstructured) error
	// HookFailed returns the error for a hook that did not complete.
	HookFailed(hook *unstructured.Unstructured, cause error) error
}

// steered is Helm's client with the Installer's order and idea of readiness.
// Hooks that run after an install then find webhooks that answer.
type steered struct {
	*helmkube.Client
	ctx       context.Context
	installer Installer
	// reached is set once Helm has rendered the chart, and goes on to the cluster.
	reached bool
	// refusal is the Installer's error, without Helm's wrapping.
	refusal error
	// postEvent is that of the hooks which follow the objects in this run. If the chart has none, hooks is nil.
	postEvent release.HookEvent
	hooks     *postHooks
}

// Run is Helm's post-renderer.
func (s *steered) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := parseObjects(rendered.String())
	if err != nil {
		return nil, err
	}
	s.reached = true
	objects, s.refusal = s.installer.Admit(s.ctx, objects)
	if slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool { return runsOn(object, s.postEvent) }) {
		s.hooks = &postHooks{}
	}
	return bytes.NewBufferString(formatObjects(objects)), s.refusal
}

func formatObjects(objects []*unstructured.Unstructured) string {
	var text strings.Builder
	for _, object := range objects {
		encoded, _ := yaml.Marshal(object.Object) // It was read from YAML.
		fmt.Fprintf(&text, "---\n%s", encoded)
	}
	return text.String()
}

// IsHook reports whether an object of a chart is a hook.
func IsHook(object *unstructured.Unstructured) bool {
	return object.GetAnnotations()[release.HookAnnotation] != ""
}

// IsTest reports whether it is one that only `helm test` runs.
func IsTest(object *unstructured.Unstructured) bool {
	return slices.Contains([]string{"test", "test-success"}, object.GetAnnotations()[release.HookAnnotation])
}

func (s *steered) Create(resources helmkube.ResourceList, options ...helmkube.ClientCreateOption) (*helmkube.Result, error) {
	create := func(some helmkube.ResourceList) error {
		if len(some) == 0 {
			return nil
		}
		_, err := s.Client.Create(copyOf(some), options...)
		return err
	}
	result := &helmkube.Result{Created: resources}
	if slices.ContainsFunc(objectsOf(resources), IsHook) {
		createHook := func() error { return s.untilAnswered(func() error { return create(resources) }) }
		if s.hooks != nil {
			s.hooks.createLast = createHook
		}
		return result, createHook()
	}
	first, dependents := s.splitDependents(resources)
	if err := s.sendGuardsLast(first, create); err != nil || len(dependents) == 0 {
		return result, err
	}
	createDependents := func() error { return create(dependents) }
	if s.hooks != nil {
		s.hooks.unsent = createDependents
		return result, nil
	}
	if err := s.installer.AwaitReady(s.ctx, objectsOf(first)); err != nil {
		return result, err
	}
	return result, s.untilAnswered(createDependents)
}

// Update tries again while a webhook that it has just changed does not answer.
func (s *steered) Update(original, target helmkube.ResourceList, options ...helmkube.ClientUpdateOption) (*helmkube.Result, error) {
	result := &helmkube.Result{}
	leaving := original.Difference(target)
	update := func() error {
		return s.sendGuardsLast(target, func(some helmkube.ResourceList) error {
			// Helm deletes whatever is in the first list and not in the second.
			changes, err := s.Client.Update(slices.Concat(original.Intersect(some), leaving), copyOf(some), options...)
			if changes != nil {
				result.Created = append(result.Created, changes.Created...)
			}
			return err
		})
	}
	if s.hooks != nil {
		return result, s.hooks.sendOrKeep(update)
	}
	return result, s.untilAnswered(update)
}

func (s *steered) splitDependents(resources helmkube.ResourceList) (first, dependents helmkube.ResourceList) {
	all := objectsOf(resources)
	for i, object := range all {
		if s.installer.Dependent(object, all) {
			dependents = append(dependents, resources[i])
		} else {
			first = append(first, resources[i])
		}
	}
	return first, dependents
}

// sendGuardsLast holds a new webhook back until the pods exist that it could refuse.
func (s *steered) sendGuardsLast(resources helmkube.ResourceList, send func(helmkube.ResourceList) error) error {
	all := objectsOf(resources)
	var first, last helmkube.ResourceList
	for i, object := range all {
		isNewGuard := s.installer.Guards(object, all) && apierrors.IsNotFound(new(*resources[i]).Get())
		// What Helm sends after a webhook must not slip past it.
		if isNewGuard || len(last) > 0 && s.installer.Dependent(object, all) {
			last = append(last, resources[i])
		} else {
			first = append(first, resources[i])
		}
	}
	if err := send(first); err != nil || len(last) == 0 {
		return err
	}
	if err := s.installer.AwaitPods(s.ctx, objectsOf(first)); err != nil {
		return err
	}
	return send(last)
}

func isUnanswered(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "failed calling webhook") || strings.Contains(err.Error(), "conversion webhook for"))
}

func (s *steered) untilAnswered(send func() error) error {
	var failure error
	err := kube.PollEvery(s.ctx, time.Second, func() (bool, error) {
		failure = send()
		return !isUnanswered(failure), nil
	})
	return cmp.Or(failure, err)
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

func (s *steered) GetWaiterWithOptions(strategy helmkube.WaitStrategy, options ...helmkube.WaitOption) (helmkube.Waiter, error) {
	own, err := s.Client.GetWaiterWithOptions(strategy, options...)
	return waiter{own, s}, err
}

type waiter struct {
	helmkube.Waiter
	client *steered
}

func (w waiter) Wait(resources helmkube.ResourceList, _ time.Duration) error {
	if w.client.hooks != nil {
		return w.client.awaitBeforeHooks(resources)
	}
	return w.client.installer.AwaitReady(w.client.ctx, objectsOf(resources))
}

func (w waiter) WatchUntilReady(hook helmkube.ResourceList, timeout time.Duration) error {
	err := w.Waiter.WatchUntilReady(hook, timeout)
	if err != nil {
		err = w.repeatHook(hook, timeout, err)
	}
	if err != nil && len(hook) > 0 {
		return w.client.installer.HookFailed(objectsOf(hook)[0], err)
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
