package rollout

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/readiness"
	"github.com/seatrial/seatrial/internal/install/steps"
)

// removeBlockingWebhooks deletes those of the component's webhook configurations that a broken build has left
// unanswered, and that would refuse its fix. They are applied again once the new pods exist.
// It touches only what the project created, itself or as part of the Helm release whose objects are inRelease.
func (r *rollout) removeBlockingWebhooks(ctx context.Context, objects []manifest.Object, inRelease []manifest.Ref) error {
	stages := manifest.Split(objects)
	needed := slices.Concat(stages[manifest.Definitions], stages[manifest.Prerequisites], stages[manifest.Workloads])
	isHarmless := func(hook manifest.Webhook) bool { return !r.component.Serves(hook) || !hook.MayBlock(needed) }
	return steps.ForEach(ctx, stages[manifest.Extensions], func(ctx context.Context, configuration manifest.Object) error {
		ref := r.component.RefTo(configuration)
		live, err := lookup.Find(ctx, r.Client, ref)
		if err != nil || live == nil {
			return err
		}
		if !r.Record.CreatedOrShares(ref.WithUID(live.GetUID())) && !ref.In(inRelease) {
			return nil
		}
		hooks := slices.DeleteFunc(manifest.Of(live.Unstructured).Webhooks(), isHarmless)
		if len(hooks) == 0 || !readiness.WebhookIsDown(ctx, r.Client, configuration, hooks) {
			return nil
		}
		r.Emit(event.Note{Text: fmt.Sprintf("%s does not answer, so it is removed until the new pods exist", configuration)})
		if err := r.Client.Delete(ctx, *live, metav1.DeletePropagationBackground); err != nil {
			return fmt.Errorf("removing %s: %w", configuration, err)
		}
		return r.Client.AwaitDeletion(ctx, *live, nil)
	})
}
