package controller

import (
	"context"
	"errors"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
)

// keepWebhook runs the webhook, and registers it once it answers.
func (r *reconciler) keepWebhook(ctx context.Context, config *v1alpha1.PeerPodConfig) outcome {
	webhook := manifests.NewWebhook(config.Namespace, r.WebhookImage)
	certificate := r.keepCertificates(ctx, config, webhook)

	account, accountErr := r.keep(ctx, config, webhook.ServiceAccount)
	_, serviceErr := r.keep(ctx, config, webhook.Service)
	// A pod that starts ahead of its Secret waits out the kubelet's back-off.
	deployment, deploymentErr := r.keepOrDefer(ctx, config, webhook.Deployment, certificate.ok)
	registration, registrationErr := r.keepRegistration(ctx, config, manifests.Probing)

	switch err := errors.Join(certificate.err, accountErr, serviceErr, deploymentErr, registrationErr); {
	case err != nil:
		return failure(err)
	case !certificate.ok:
		return certificate
	case statusCount(deployment, "availableReplicas") == 0:
		return waiting("Starting", "Waiting for a ready pod of %s", describe(deployment))
	case caBundle(registration) == "":
		return waiting("AwaitingCA", "Waiting for cert-manager to inject the CA into %s", describe(registration))
	}

	stage := stageOf(registration)
	if err := r.probe(ctx, account, stage); err != nil {
		// No watch tells when the route opens, so this one wait is retried.
		silent := waiting("NotAnswering", "The webhook has a ready pod, but %v", err)
		silent.err = err
		return silent
	}
	if stage == manifests.Intercepting {
		return done("Registered", "The webhook is registered, and answers the API server")
	}
	if _, err := r.keepRegistration(ctx, config, manifests.Intercepting); err != nil {
		return failure(err)
	}
	return waiting("Registering", "Waiting for the API server to take up %s", describe(registration))
}
