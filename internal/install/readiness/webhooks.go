package readiness

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/plan"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube"
)

// awaitWebhooks returns once each of an object's webhooks that can be called has
// its CA bundle and has answered the API server.
func (w *Waiter) awaitWebhooks(ctx context.Context, object manifest.Object) error {
	hooks := object.Webhooks()
	// A CRD often comes ahead of the component that converts it.
	if len(hooks) == 0 || object.Is(manifest.CRD) && !w.Component.Serves(hooks[0]) {
		return nil
	}
	client, _, err := w.Scope.Resolve(ctx, object)
	if err != nil {
		return err
	}
	var resources resourceSet
	if !object.Is(manifest.CRD) {
		resources, err = w.expectedResources(ctx)
		if err != nil {
			return fmt.Errorf("listing the resources that %s may intercept: %w", object, err)
		}
	}
	err = w.await(ctx, object, func(live manifest.Object) verdict {
		return judgeBundles(w.Plan, live, w.callable(ctx, live, resources))
	})
	if err != nil {
		return err
	}
	return w.awaitAnswers(ctx, client, object, resources)
}

func (w *Waiter) awaitAnswers(ctx context.Context, client dynamic.ResourceInterface, object manifest.Object, resources resourceSet) error {
	p := newProbe(w.Scope.Client, object)
	defer p.remove(ctx)
	state := noAnswer
	err := kube.Poll(ctx, func() (bool, error) {
		// The bundle may be replaced meanwhile.
		live, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		hooks := w.callable(ctx, manifest.Of(live), resources)
		if len(hooks) == 0 {
			return true, nil
		}
		if !reflect.DeepEqual(hooks, p.hooks) {
			if err := p.register(ctx, hooks); err != nil {
				return false, err
			}
		}
		result := p.run(ctx)
		if result.outcome != answered && ctx.Err() == nil {
			state = result.state
			w.Scope.Progress.WaitingFor("%s: %s", object, state)
		}
		return result.outcome == answered, nil
	})
	if err != nil {
		return &progress.NotReadyError{Object: object, State: state, Cause: err}
	}
	return nil
}

// callable returns the webhooks of a live object that a request can reach, and warns of the others.
func (w *Waiter) callable(ctx context.Context, live manifest.Object, resources resourceSet) []manifest.Webhook {
	var hooks []manifest.Webhook
	for _, hook := range live.Webhooks() {
		if reason := whyNeverCalled(live, hook, resources); reason != "" {
			w.Scope.Progress.Warn(live, "the webhook %s is not checked, since nothing can call it: %s", hook.Name, reason)
			continue
		}
		if w.isStub(ctx, hook.Client.Service) {
			w.Scope.Progress.Warn(live, "the webhook %s cannot answer, since its server is a stub", hook.Name)
			continue
		}
		hooks = append(hooks, hook)
	}
	return hooks
}

// judgeBundles says whether the webhooks of a live object have their CA bundles, or still can get them.
func judgeBundles(p plan.Plan, live manifest.Object, hooks []manifest.Webhook) verdict {
	i := slices.IndexFunc(hooks, manifest.Webhook.LacksCABundle)
	if i < 0 {
		return verdict{ready: true}
	}
	state := "the webhook " + hooks[i].Name + " has no CA bundle"
	source := live.GetAnnotations()[manifest.InjectCAFrom]
	if source == "" {
		return verdict{state: state}
	}
	if live.AsksForCAInjection() {
		return verdict{state: fmt.Sprintf("%s; it is to come from the Certificate %s, which must exist and be Ready", state, source)}
	}
	const advice = "%s; its annotation %s is %q, which no Certificate can be called; set it to the Certificate's NAMESPACE/NAME"
	return verdict{failed: !p.MayWrite(live), state: fmt.Sprintf(advice, state, manifest.InjectCAFrom, source)}
}
