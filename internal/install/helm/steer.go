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
	AwaitReady(ctx context.Context, objects []*unstructured.Unstructured) error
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
}

// Run is Helm's post-renderer.
func (s *steered) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := parseObjects(rendered.String())
	if err != nil {
		return nil, err
	}
	s.reached = true
	objects, s.refusal = s.installer.Admit(s.ctx, objects)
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
	all := objectsOf(resources)
	var first, dependents helmkube.ResourceList
	for i, object := range all {
		if !IsHook(object) && s.installer.Dependent(object, all) {
			dependents = append(dependents, resources[i])
		} else {
			first = append(first, resources[i])
		}
	}
	if len(first) > 0 && len(dependents) > 0 {
		if _, err := s.Client.Create(first, options...); err != nil {
			return nil, err
		}
		if err := s.installer.AwaitReady(s.ctx, objectsOf(first)); err != nil {
			return nil, err
		}
		_, err := s.Client.Create(dependents, options...)
		return &helmkube.Result{Created: resources}, err
	}
	return s.Client.Create(resources, options...)
}

// Update tries again while a webhook that it has just changed does not answer.
func (s *steered) Update(original, target helmkube.ResourceList, options ...helmkube.ClientUpdateOption) (result *helmkube.Result, failure error) {
	err := kube.PollEvery(s.ctx, time.Second, func() (bool, error) {
		copies := make(helmkube.ResourceList, len(target))
		for i, resource := range target {
			// Helm replaces each object with the cluster's answer.
			copies[i] = new(*resource)
			copies[i].Object = resource.Object.DeepCopyObject()
		}
		result, failure = s.Client.Update(original, copies, options...)
		return failure == nil || !strings.Contains(failure.Error(), "failed calling webhook"), nil
	})
	return result, cmp.Or(failure, err)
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
	return w.client.installer.AwaitReady(w.client.ctx, objectsOf(resources))
}

func (w waiter) WatchUntilReady(hook helmkube.ResourceList, timeout time.Duration) error {
	err := w.Waiter.WatchUntilReady(hook, timeout)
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
