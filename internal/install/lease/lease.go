// Package lease lets commands on different machines take turns, through Leases in the cluster that they share.
//
// client-go's leader election does not fit: it retries a refusal for ever without a word, and leaves its Lease behind.
package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

const (
	defaultDuration     = 45 * time.Second
	renewalsPerDuration = 15
	hostAnnotation      = "seatrial/host"
)

// ErrLost is the cause with which the context of a held Lease ends if another command takes it.
var ErrLost = errors.New("another command has taken over the cluster, since this one was silent for too long; run it again")

// Locker takes Leases for one command.
type Locker struct {
	Leases coordinationclient.LeaseInterface
	// Holder identifies the command. Host is the name of its machine, for those who have to wait.
	Holder, Host string
	// HasEnded reports whether a holder is known to have ended, so that its Lease need not expire first.
	HasEnded func(holder string) bool
	// Duration is how long a Lease lasts without being renewed. Zero selects a default.
	Duration time.Duration
}

func (l Locker) duration() time.Duration { return cmp.Or(l.Duration, defaultDuration) }

// Acquire takes a Lease, and keeps it until release is called. If another command has it,
// Acquire first calls waiting, once. The context that it returns ends if the Lease is lost.
func (l Locker) Acquire(ctx context.Context, name string, waiting func(host string)) (held context.Context, release func(), err error) {
	for {
		created, err := l.Leases.Create(ctx, l.newLease(name), metav1.CreateOptions{})
		if err == nil {
			held, release := l.hold(ctx, created)
			return held, release, nil
		}
		if !apierrors.IsAlreadyExists(err) {
			return nil, nil, err
		}
		if _, err := l.awaitRenewalOrEnd(ctx, name, waiting); err != nil {
			return nil, nil, err
		}
		waiting = func(string) {}
	}
}

// IsHeld reports whether a command that is still running has a Lease. That can take as long as a Lease lasts.
func (l Locker) IsHeld(ctx context.Context, name string, waiting func(host string)) (bool, error) {
	return l.awaitRenewalOrEnd(ctx, name, waiting)
}

func (l Locker) newLease(name string) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{hostAnnotation: l.Host}},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &l.Holder, RenewTime: new(metav1.NowMicro())},
	}
}

// awaitRenewalOrEnd reports whether a Lease was renewed. It deletes one that has been abandoned.
// It goes by changes and not by the times in the Lease, since the machines' clocks may differ.
func (l Locker) awaitRenewalOrEnd(ctx context.Context, name string, waiting func(host string)) (bool, error) {
	first, err := l.Leases.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return false, ignoreGone(err)
	}
	if holder := first.Spec.HolderIdentity; holder == nil || l.HasEnded(*holder) {
		return l.deleteUnlessRenewed(ctx, first)
	}
	waiting(first.Annotations[hostAnnotation])
	expiry := time.Now().Add(l.duration())
	renewed := false
	err = kube.PollEvery(ctx, time.Second, func() (bool, error) {
		current, err := l.Leases.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return true, err
		}
		renewed = current.ResourceVersion != first.ResourceVersion
		return renewed || time.Now().After(expiry), nil
	})
	if err != nil || renewed {
		return renewed, ignoreGone(err)
	}
	return l.deleteUnlessRenewed(ctx, first)
}

func (l Locker) deleteUnlessRenewed(ctx context.Context, lease *coordinationv1.Lease) (renewed bool, err error) {
	err = l.Leases.Delete(ctx, lease.Name, *metav1.NewRVDeletionPrecondition(lease.ResourceVersion))
	if apierrors.IsConflict(err) {
		return true, nil
	}
	return false, ignoreGone(err)
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// hold goes on renewing after ctx has ended, since an interrupted command still has to clean up.
func (l Locker) hold(ctx context.Context, lease *coordinationv1.Lease) (context.Context, func()) {
	held, lose := context.WithCancelCause(ctx)
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		if l.renewUntilLost(renewing, lease) {
			lose(ErrLost)
		}
	}()
	return held, func() {
		stop()
		lose(nil)
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.duration()/4)
		defer cancel()
		// If this fails, the Lease expires.
		_ = l.Leases.Delete(limited, lease.Name, *metav1.NewPreconditionDeleteOptions(string(lease.UID)))
	}
}

// renewUntilLost reports false if ctx ends first.
func (l Locker) renewUntilLost(ctx context.Context, lease *coordinationv1.Lease) bool {
	ticker := time.NewTicker(l.duration() / renewalsPerDuration)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-ticker.C:
		}
		// The UID makes the patch fail on a later Lease of the same name.
		patch := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "spec": {"renewTime": %q}}`, lease.UID, time.Now().Format(metav1.RFC3339Micro))
		_, err := l.Leases.Patch(ctx, lease.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsInvalid(err) {
			return true
		}
	}
}
