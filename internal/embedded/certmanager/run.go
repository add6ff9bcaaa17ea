// Package certmanager runs cert-manager's own controllers against a cluster, from outside it.
package certmanager

import (
	"context"
	"fmt"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/seatrial/seatrial/internal/kube"
)

// Run issues certificates and injects their CAs until ctx ends, and then returns nil.
// It first waits for cert-manager's CRDs, and calls ready once its caches are synced.
// It opens no port and takes no lease, so only one may run for a cluster.
func Run(ctx context.Context, client *kube.Client, ready func()) error {
	// The CA injector logs through this global, which complains with a stack trace if left unset.
	ctrllog.SetLogger(klog.Background())

	err := run(ctx, client, ready)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Whatever was cut short, the caller asked for it.
	}
	return err
}

// awaitKinds lets the process start while its CRDs are still being applied.
func awaitKinds(ctx context.Context, client *kube.Client) error {
	for _, kind := range []string{cmapi.CertificateKind, cmapi.CertificateRequestKind, cmapi.IssuerKind, cmapi.ClusterIssuerKind} {
		err := kube.Poll(ctx, func() (bool, error) {
			_, err := client.FreshMapping(ctx, cmapi.SchemeGroupVersion.WithKind(kind))
			if meta.IsNoMatchError(err) || kube.Transient(err) {
				return false, nil
			}
			return true, err
		})
		if err != nil {
			return fmt.Errorf("waiting for the kind %s: %w", kind, err)
		}
	}
	return nil
}

func run(ctx context.Context, client *kube.Client, ready func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	if err := awaitKinds(ctx, client); err != nil {
		return err
	}
	mgr, err := newInjector(ctx, client.REST)
	if err != nil {
		return fmt.Errorf("setting up cert-manager's CA injector: %w", err)
	}
	issuance, err := newIssuance(ctx, client.REST)
	if err != nil {
		return fmt.Errorf("setting up cert-manager's controllers: %w", err)
	}
	issuance.startCaches(ctx)
	standIns, err := newStandIns(ctx, issuance.shared)
	if err != nil {
		return fmt.Errorf("watching cert-manager's pods: %w", err)
	}

	// The manager starts this once its own caches are synced.
	runIssuance := func(ctx context.Context) error { return issuance.run(ctx, ready) }
	if err := mgr.Add(manager.RunnableFunc(runIssuance)); err != nil {
		return fmt.Errorf("setting up cert-manager's controllers: %w", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	// Not in the manager, so that the Deployments get ready while its caches fill.
	group.Go(func() error { return standIns.Run(workers, ctx) })
	group.Go(func() error { return mgr.Start(ctx) })
	if err := group.Wait(); err != nil {
		return fmt.Errorf("running cert-manager: %w", err)
	}
	return nil
}
