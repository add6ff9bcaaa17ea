package controller

import (
	"context"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
)

// keepRuntimeClass makes the class last. Without it the API server refuses peer pods, so none gets in unmutated.
func (r *reconciler) keepRuntimeClass(ctx context.Context, config *v1alpha1.PeerPodConfig, webhookReady bool) outcome {
	desired := manifests.RuntimeClass()
	live, err := r.find(ctx, desired)
	switch {
	case err != nil:
		return failure(err)
	case live == nil && !webhookReady:
		return waiting("AwaitingWebhook", "%s is created once the webhook is ready", describe(desired))
	case live != nil && !isManaged(live):
		return done("Provided", "%s was made by someone else, and is used as it is", describe(desired))
	}
	if _, err := r.keep(ctx, config, desired); err != nil {
		return failure(err)
	}
	return done("Managed", "%s was made by the operator, and goes with this config", describe(desired))
}
