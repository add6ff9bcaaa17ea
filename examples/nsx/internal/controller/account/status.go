package account

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/nsx/internal/registrar"
)

// The API server refuses an event with a longer note.
const maxMessageLength = 1024

func (r *Reconciler) reportSuccess(
	ctx context.Context, account *v1alpha1.NSXServiceAccount, claim *registrar.Claim, clusterID string,
) error {
	secret := secretKey(account)
	condition := metav1.Condition{
		Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonRealizationSuccess, Message: "Realized on NSX as " + claim.Name,
	}
	return r.report(ctx, account, corev1.EventTypeNormal, condition, func(status *v1alpha1.NSXServiceAccountStatus) {
		status.Phase, status.Reason = v1alpha1.PhaseRealized, "Success"
		status.ClusterName, status.ClusterID, status.VPCPath = claim.Name, clusterID, claim.VPCPath
		status.NSXManagers = slices.Clone(r.Managers)
		status.Secrets = []v1alpha1.SecretReference{{Name: secret.Name, Namespace: secret.Namespace}}
	})
}

// reportFailure keeps what an earlier success reported, which a guest may still be using.
func (r *Reconciler) reportFailure(ctx context.Context, account *v1alpha1.NSXServiceAccount, cause error) error {
	message := cause.Error()
	message = strings.ToValidUTF8(message[:min(len(message), maxMessageLength)], "")
	condition := metav1.Condition{Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonRealizationError, Message: message}
	return r.report(ctx, account, corev1.EventTypeWarning, condition, func(status *v1alpha1.NSXServiceAccountStatus) {
		status.Phase, status.Reason = v1alpha1.PhaseFailed, "Error: "+message
	})
}

// report writes the status and an event, unless the account says the same already, or is gone.
func (r *Reconciler) report(
	ctx context.Context, account *v1alpha1.NSXServiceAccount,
	eventType string, condition metav1.Condition, edit func(*v1alpha1.NSXServiceAccountStatus),
) error {
	condition.Type, condition.ObservedGeneration = v1alpha1.ConditionRealized, account.Generation
	sent, err := r.patch(ctx, account,
		func(updated *v1alpha1.NSXServiceAccount) {
			edit(&updated.Status)
			meta.SetStatusCondition(&updated.Status.Conditions, condition)
		},
		func(updated client.Object, patch client.Patch) error {
			return r.Client.Status().Patch(ctx, updated, patch)
		})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	if sent {
		r.Events.Eventf(account, nil, eventType, condition.Reason, "Realize", "%s", condition.Message)
	}
	return nil
}
