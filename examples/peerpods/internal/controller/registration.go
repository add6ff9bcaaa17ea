package controller

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
	"github.com/seatrial/seatrial/examples/peerpods/internal/podwebhook"
)

// keepRegistration keeps the registration at the stage, with the CA that cert-manager injected. It never
// goes back a stage: in an outage a peer pod is better refused than admitted without a slot.
func (r *reconciler) keepRegistration(
	ctx context.Context, config *v1alpha1.PeerPodConfig, stage manifests.Stage,
) (*unstructured.Unstructured, error) {
	at := func(stage manifests.Stage) *unstructured.Unstructured {
		return manifests.Registration(config.Namespace, r.Namespace, stage)
	}
	return r.keepWith(ctx, config, at(stage), func(live, next *unstructured.Unstructured) error {
		if stageOf(live) == manifests.Intercepting {
			*next = *at(manifests.Intercepting)
		}
		var errs []error
		if bundle := caBundle(live); bundle != "" {
			for _, hook := range hooksOf(next) {
				errs = append(errs, unstructured.SetNestedField(hook, bundle, "clientConfig", "caBundle"))
			}
		}
		return errors.Join(errs...)
	})
}

// probe has the API server call the webhook. A ready pod is not proof enough: the Service's
// route may lag behind it, and a firewall may stand between the two.
func (r *reconciler) probe(ctx context.Context, account *unstructured.Unstructured, stage manifests.Stage) error {
	account.SetLabels(labels.Merge(account.GetLabels(), labels.Set{podwebhook.ProbeLabel: string(stage)}))
	if err := r.client.Update(ctx, account, client.DryRunAll); err != nil {
		return fmt.Errorf("a trial call of the webhook failed: %w", err)
	}
	if account.GetLabels()[podwebhook.ProbeLabel] != podwebhook.ProbeAnswer {
		return errors.New("the API server does not call the webhook yet")
	}
	return nil
}

func stageOf(registration *unstructured.Unstructured) manifests.Stage {
	if hooks := hooksOf(registration); len(hooks) > 0 && hooks[0]["rules"] != nil {
		return manifests.Intercepting
	}
	return manifests.Probing
}

// caBundle returns the one bundle that cert-manager gives to all of a registration's webhooks, or "".
func caBundle(registration *unstructured.Unstructured) string {
	return clientSetting(registration, "caBundle")
}

func serviceNamespace(registration *unstructured.Unstructured) string {
	return clientSetting(registration, "service", "namespace")
}

// clientSetting returns a field of clientConfig from the first webhook that has it.
func clientSetting(registration *unstructured.Unstructured, path ...string) string {
	for _, hook := range hooksOf(registration) {
		if value, _, _ := unstructured.NestedString(hook, append([]string{"clientConfig"}, path...)...); value != "" {
			return value
		}
	}
	return ""
}

// hooksOf returns the registration's own maps, not copies.
func hooksOf(registration *unstructured.Unstructured) []map[string]any {
	var hooks []map[string]any
	items, _ := registration.Object["webhooks"].([]any)
	for _, item := range items {
		if hook, ok := item.(map[string]any); ok {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}
