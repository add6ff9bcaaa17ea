package manifest

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Webhook is an admission or conversion webhook.
type Webhook struct {
	Name   string
	Client admissionv1.WebhookClientConfig
	Rules  []admissionv1.Rule
	// IgnoresFailure is set if requests pass while the webhook does not answer.
	IgnoresFailure bool
}

// Webhooks returns those of a webhook configuration, or the conversion webhook of a CRD.
// It leaves out a malformed one, which the API server refuses with a better message.
func (o Object) Webhooks() []Webhook {
	if o.Is(CRD) {
		client, found := clientConfig(o.Object, "spec", "conversion", "webhook", "clientConfig")
		if !found {
			return nil
		}
		return []Webhook{{Name: "conversion", Client: client, Rules: []admissionv1.Rule{{APIGroups: []string{o.Text("spec", "group")}}}}}
	}
	if !o.Is(MutatingWebhooks, ValidatingWebhooks) {
		return nil
	}
	var hooks []Webhook
	for _, fields := range Items(o.Object, "webhooks") {
		client, found := clientConfig(fields, "clientConfig")
		if !found {
			continue
		}
		hooks = append(hooks, Webhook{
			Name:           fmt.Sprint(fields["name"]),
			Client:         client,
			Rules:          admissionRules(fields),
			IgnoresFailure: fields["failurePolicy"] == string(admissionv1.Ignore),
		})
	}
	return hooks
}

func clientConfig(fields map[string]any, path ...string) (admissionv1.WebhookClientConfig, bool) {
	var client admissionv1.WebhookClientConfig
	settings, found, _ := unstructured.NestedMap(fields, path...)
	if !found {
		return client, false
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(settings, &client)
	return client, err == nil
}

func admissionRules(webhook map[string]any) []admissionv1.Rule {
	var rules []admissionv1.Rule
	for _, rule := range Items(webhook, "rules") {
		groups, _, _ := unstructured.NestedStringSlice(rule, "apiGroups")
		versions, _, _ := unstructured.NestedStringSlice(rule, "apiVersions")
		resources, _, _ := unstructured.NestedStringSlice(rule, "resources")
		rules = append(rules, admissionv1.Rule{APIGroups: groups, APIVersions: versions, Resources: resources})
	}
	return rules
}

// Intercepts reports whether an object or its pods may go through the webhook.
func (w Webhook) Intercepts(object Object) bool {
	if object.IsCustom() {
		// The plural of a custom kind cannot be guessed, so any rule for its group counts.
		return slices.ContainsFunc(w.Rules, func(rule admissionv1.Rule) bool { return RuleLists(rule.APIGroups, object.Group()) })
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return w.covers(resource.Group, resource.Resource) || object.HasPods() && w.covers("", "pods")
}

func (w Webhook) covers(group, resource string) bool {
	return slices.ContainsFunc(w.Rules, func(rule admissionv1.Rule) bool {
		return RuleLists(rule.APIGroups, group) && (RuleLists(rule.Resources, resource) || slices.Contains(rule.Resources, "*/*"))
	})
}

// RuleLists reports whether a list in a webhook's rule has an item, or the wildcard.
func RuleLists(list []string, item string) bool {
	return slices.Contains(list, item) || slices.Contains(list, "*")
}

// MayBlock reports whether one of the objects, or their pods, may be refused while the webhook does not answer.
func (w Webhook) MayBlock(objects []Object) bool {
	return !w.IgnoresFailure && slices.ContainsFunc(objects, w.Intercepts)
}

// MayBlock reports whether the object has an admission webhook that MayBlock the others.
func (o Object) MayBlock(others []Object) bool {
	return o.Is(MutatingWebhooks, ValidatingWebhooks) &&
		slices.ContainsFunc(o.Webhooks(), func(hook Webhook) bool { return hook.MayBlock(others) })
}
