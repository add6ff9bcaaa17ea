// Package orphan removes from NSX what was made for accounts that no longer exist,
// as happens when a finalizer is taken off by hand.
package orphan

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/nsx/internal/registrar"
)

// Collector is a manager.Runnable. Only the leader runs it.
type Collector struct {
	// Live must not be a cache, which could lack a new account.
	Live      client.Reader
	Registrar *registrar.Registrar
	Interval  time.Duration
}

// Start collects at once and then at every interval, until ctx ends.
func (c *Collector) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := c.Collect(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Could not collect orphans", "nextTryIn", c.Interval)
		}
	}, c.Interval)
	return nil
}

// Collect makes one pass. An orphan that NSX refuses to delete does not stop it.
func (c *Collector) Collect(ctx context.Context) error {
	// NSX is read first. An account exists before its objects do, so an owner
	// that the later list lacks is gone, not new.
	orphans, err := c.Registrar.Owners(ctx)
	if err != nil {
		return err
	}
	var accounts metav1.PartialObjectMetadataList
	accounts.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("NSXServiceAccountList"))
	if err := c.Live.List(ctx, &accounts); err != nil {
		return fmt.Errorf("listing accounts: %w", err)
	}
	for _, account := range accounts.Items {
		orphans.Delete(string(account.UID))
	}
	var failures []error
	for _, uid := range sets.List(orphans) {
		if err := c.Registrar.Remove(ctx, uid); err != nil {
			failures = append(failures, fmt.Errorf("account with UID %s: %w", uid, err))
			continue
		}
		log.FromContext(ctx).Info("Removed an orphan from NSX", "uid", uid)
	}
	return errors.Join(failures...)
}
