package install

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/kube"
)

// webhook is an admission or conversion webhook.
type webhook struct {
	name   string
	client admissionv1.WebhookClientConfig
	rules  []admissionv1.Rule
	// ignoresFailure is set if requests pass while the webhook does not answer.
	ignoresFailure bool
}

// intercepts reports whether an object or its pods may go through the webhook.
// A resource's name is a guess, so any of a custom group counts.
func (w webhook) intercepts(object Object) bool {
	covers := func(group, resource string) bool {
		return slices.ContainsFunc(w.rules, func(rule admissionv1.Rule) bool {
			return listsOrAll(rule.APIGroups, group) &&
				(resource == "" || slices.ContainsFunc(rule.Resources, func(r string) bool { return r == resource || r == "*" || r == "*/*" }))
		})
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	if !isBuiltIn(object) && !object.is(kindCRD) {
		resource.Resource = ""
	}
	return covers(resource.Group, resource.Resource) || podTemplate(object) != nil && covers("", "pods")
}

func webhooksOf(object Object) []webhook {
	var hooks []webhook
	add := func(hook webhook, fields map[string]any, path ...string) {
		settings, found, _ := unstructured.NestedMap(fields, path...)
		// What does not convert, the API server refuses with a better message.
		if found && runtime.DefaultUnstructuredConverter.FromUnstructured(settings, &hook.client) == nil {
			hooks = append(hooks, hook)
		}
	}
	switch {
	case object.is(kindCRD):
		add(webhook{name: "conversion", rules: []admissionv1.Rule{{APIGroups: []string{object.text("spec", "group")}}}}, object.Object, "spec", "conversion", "webhook", "clientConfig")
	case object.is(kindMutating, kindValidating):
		for _, fields := range items(object.Object, "webhooks") {
			hook := webhook{name: fmt.Sprint(fields["name"]), ignoresFailure: fields["failurePolicy"] == string(admissionv1.Ignore)}
			for _, rule := range items(fields, "rules") {
				groups, _, _ := unstructured.NestedStringSlice(rule, "apiGroups")
				versions, _, _ := unstructured.NestedStringSlice(rule, "apiVersions")
				resources, _, _ := unstructured.NestedStringSlice(rule, "resources")
				hook.rules = append(hook.rules, admissionv1.Rule{APIGroups: groups, APIVersions: versions, Resources: resources})
			}
			add(hook, fields, "clientConfig")
		}
	}
	return hooks
}

// awaitWebhooks returns once each of an object's webhooks that can be called has
// its CA bundle and has answered the API server.
func (r *rollout) awaitWebhooks(ctx context.Context, object Object) error {
	// A CRD often comes ahead of the component that converts it.
	if hooks := webhooksOf(object); len(hooks) == 0 || object.is(kindCRD) && !r.component.serves(hooks[0]) {
		return nil
	}
	client, _, err := r.locate(ctx, object)
	if err != nil {
		return err
	}
	var resources resourceSet
	if !object.is(kindCRD) {
		if resources, err = r.expectedResources(ctx); err != nil {
			return fmt.Errorf("listing the resources that %s may intercept: %w", object, err)
		}
	}
	err = r.await(ctx, object, func(live *unstructured.Unstructured) verdict {
		stored := Object{Unstructured: live}
		return r.plan.judgeBundles(stored, r.callable(ctx, stored, resources))
	})
	if err != nil {
		return err
	}
	p := &probe{client: r.Client, mutating: object.is(kindMutating)}
	defer p.remove(ctx)
	state := "the cluster did not answer"
	err = kube.Poll(ctx, func() (bool, error) {
		// The bundle may be replaced meanwhile.
		live, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		hooks := r.callable(ctx, Object{Unstructured: live}, resources)
		if len(hooks) == 0 {
			return true, nil
		}
		if !reflect.DeepEqual(hooks, p.hooks) {
			if err := p.register(ctx, hooks); err != nil {
				return false, err
			}
		}
		silence := p.silence(ctx)
		if silence != "" && ctx.Err() == nil {
			state = silence
			r.waitingFor("%s: %s", object, state)
		}
		return silence == "", nil
	})
	if err != nil {
		return &notReady{object: object, state: state, cause: err}
	}
	return nil
}

// callable returns the webhooks of a live object that a request can reach, and warns of the others.
func (r *rollout) callable(ctx context.Context, live Object, resources resourceSet) []webhook {
	var hooks []webhook
	for _, hook := range webhooksOf(live) {
		if reason := whyNeverCalled(live, hook, resources); reason != "" {
			r.warn(live, "the webhook %s is not checked, since nothing can call it: %s", hook.name, reason)
			continue
		}
		if r.isStub(ctx, hook.client.Service) {
			r.warn(live, "the webhook %s cannot answer, since its server is a stub", hook.name)
			continue
		}
		hooks = append(hooks, hook)
	}
	return hooks
}

func (c Component) serves(hook webhook) bool {
	service := hook.client.Service
	return service != nil && slices.Contains(c.offers(), serviceKey(service.Namespace, service.Name))
}

// conversionsFor returns the CRDs of another component that this one converts, with a CA from cert-manager.
// Another CA may be brought by any later step, so it cannot be awaited.
func (c Component) conversionsFor(other Component) []Object {
	return slices.DeleteFunc(other.all(), func(crd Object) bool {
		return other.Patch || !crd.is(kindCRD) || !crd.asksForInjection() || !slices.ContainsFunc(webhooksOf(crd), c.serves)
	})
}

// earlierConversions returns the CRDs that the component converts for those that it waits for.
func (r *rollout) earlierConversions() []Object {
	var crds []Object
	for _, other := range r.plan {
		if slices.ContainsFunc(r.component.After, func(d Dependency) bool { return d.Name == other.Name }) {
			crds = append(crds, r.component.conversionsFor(other)...)
		}
	}
	return copyObjects(crds)
}
