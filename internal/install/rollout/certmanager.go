package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/install/steps"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// placeholderLimit bounds the wait for pods that a cluster's policy may refuse.
const placeholderLimit = 15 * time.Second

// installCertManager installs the built-in cert-manager or a release of it, unless the cluster has its own.
func (r *rollout) installCertManager(ctx context.Context) (string, error) {
	crd := manifest.NewRef("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "certificates."+manifest.CertManagerGroup)
	live, err := lookup.Find(ctx, r.Client, crd)
	if err != nil {
		return "", err
	}
	if live != nil && !r.Record.CreatedOrShares(crd.WithUID(live.GetUID())) {
		return "the cluster's own is used", nil
	}
	if !r.component.RunsCertManager() {
		return r.installObjects(ctx)
	}
	objects, err := r.prepareObjects(ctx)
	if err != nil {
		return "", err
	}
	if err := r.recordingUIDs(ctx, func() error { return r.startBuiltInCertManager(ctx, objects) }); err != nil {
		return "", err
	}
	return r.describeChanges(len(objects) + len(r.component.Placeholders)), nil
}

// startBuiltInCertManager applies the objects while the process starts, which takes longer.
func (r *rollout) startBuiltInCertManager(ctx context.Context, objects []manifest.Object) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.StartCertManager(ctx) })
	group.Go(func() error {
		if err := r.applyInStages(ctx, manifest.Split(objects)); err != nil {
			return err
		}
		// Certificates are issued without the placeholders, so their failure is only a warning.
		if err := r.installPlaceholders(ctx); err != nil && ctx.Err() == nil {
			r.Emit(event.Warning{Text: fmt.Sprintf("the built-in cert-manager works, but not all its Deployments and roles do: %v", err)})
		}
		return nil
	})
	return group.Wait()
}

func (r *rollout) installPlaceholders(ctx context.Context) error {
	objects := manifest.Copy(r.component.Placeholders)
	if err := r.recordOwnership(ctx, objects); err != nil {
		return err
	}
	// What someone else made under one of these names is left as it is.
	objects = slices.DeleteFunc(objects, func(object manifest.Object) bool { return object.Preexisting })
	ctx, cancel := loadaware.WithTimeoutCause(ctx, placeholderLimit, progress.ErrTimedOut)
	defer cancel()
	return steps.Run(ctx,
		steps.Each(objects, r.apply),
		steps.Each(manifest.Split(objects)[manifest.Workloads], r.waiter.AwaitReady),
	)
}
