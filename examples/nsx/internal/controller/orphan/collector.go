// Package orphan removes from NSX what was made for accounts that no longer exist,
// as happens when a finalizer is taken off by hand.
package orphan

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// that the cluster lacks later is gone, not new.
	suspects, err := c.Registrar.Owners(ctx)
	if err != nil {
		return err
	}
	var accounts metav1.PartialObjectMetadataList
	accounts.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("NSXServiceAccountList"))
	if err := c.Live.List(ctx, &accounts); err != nil {
		return fmt.Errorf("listing accounts: %w", err)
	}
	for _, account := range accounts.Items {
		suspects.Delete(registrar.OwnerFor(&account))
	}
	var failures []error
	for owner := range suspects {
		if err := c.removeIfGone(ctx, owner); err != nil {
			failures = append(failures, fmt.Errorf("account %s/%s with UID %s: %w", owner.Namespace, owner.Name, owner.UID, err))
		}
	}
	return errors.Join(failures...)
}

// removeIfGone asks for the account itself first. Trusting a list that is out of date would lock a guest out of NSX.
func (c *Collector) removeIfGone(ctx context.Context, owner registrar.Owner) error {
	var account v1alpha1.NSXServiceAccount
	err := c.Live.Get(ctx, client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name}, &account)
	if client.IgnoreNotFound(err) != nil || string(account.UID) == owner.UID {
		return err
	}
	removed, err := c.Registrar.Remove(ctx, owner)
	if removed {
		log.FromContext(ctx).Info("Removed an orphan from NSX", "namespace", owner.Namespace, "name", owner.Name, "uid", owner.UID)
	}
	return err
}
