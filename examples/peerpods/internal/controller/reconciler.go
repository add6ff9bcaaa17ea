// Package controller keeps a cluster set up for peer pods, as its oldest PeerPodConfig asks.
package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
)

// A kind that does not exist cannot be watched, so a missing cert-manager is looked for again this often.
const certManagerRetry = 10 * time.Second

// Installation is what the operator's Deployment tells it.
type Installation struct {
	// Namespace is the operator's own.
	Namespace                 string
	DaemonImage, WebhookImage string
}

type reconciler struct {
	Installation
	// client reads typed objects from the cache, and unstructured ones from the API server.
	client client.Client
	// live is for the reads that must not lag behind the reconciler's own writes.
	live   client.Reader
	events events.EventRecorder
	// watchCertManager may be called once cert-manager's kinds exist, and any number of times.
	watchCertManager func() error
	// orphanedIn is the namespace of a vanished config whose withdrawal is not complete.
	orphanedIn string
	// written has the fingerprint of each object as it was last written.
	written sync.Map
}

// Reconcile takes all configs together, because they compete for the same nodes and cluster-scoped objects.
func (r *reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	var list v1alpha1.PeerPodConfigList
	if err := r.live.List(ctx, &list); err != nil {
		return reconcile.Result{}, fmt.Errorf("listing PeerPodConfigs: %w", err)
	}
	configs := bySeniority(list.Items)
	if len(configs) == 0 {
		return reconcile.Result{}, r.withdrawOrphans(ctx)
	}

	oldest := configs[0]
	var errs []error
	for _, younger := range configs[1:] {
		errs = append(errs, r.standBy(ctx, younger, oldest))
	}
	if !oldest.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, errors.Join(append(errs, r.release(ctx, oldest))...)
	}
	err := errors.Join(append(errs, r.enforce(ctx, oldest))...)
	webhook := meta.FindStatusCondition(oldest.Status.Conditions, v1alpha1.WebhookReady)
	if err == nil && webhook != nil && webhook.Reason == reasonCertManagerMissing {
		return reconcile.Result{RequeueAfter: certManagerRetry}, nil
	}
	return reconcile.Result{}, err
}

// enforce brings the cluster to the config's last valid spec. One part's failure does not hold up the others.
func (r *reconciler) enforce(ctx context.Context, config *v1alpha1.PeerPodConfig) error {
	if err := r.setFinalizer(ctx, config, true); err != nil {
		return err
	}
	report := newReport(config)
	report.add(v1alpha1.Accepted, accept(config))
	if config.Status.InForce != nil {
		report.add(v1alpha1.SlotsReady, r.keepSlots(ctx, config))
		settings, daemon := r.keepDaemon(ctx, config)
		report.add(v1alpha1.SettingsFound, settings)
		report.add(v1alpha1.DaemonReady, daemon)
		webhook := r.keepWebhook(ctx, config)
		report.add(v1alpha1.WebhookReady, webhook)
		report.add(v1alpha1.RuntimeClassReady, r.keepRuntimeClass(ctx, config, webhook.ok))
	}
	return r.publish(ctx, report)
}
