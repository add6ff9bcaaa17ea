package account

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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
	updated := account.DeepCopy()
	status := &updated.Status
	status.Phase, status.Reason = v1alpha1.PhaseRealized, "Success"
	status.ClusterName, status.ClusterID, status.VPCPath = claim.Name, clusterID, claim.VPCPath
	status.NSXManagers = r.Managers
	status.Secrets = []v1alpha1.SecretReference{{Name: secret.Name, Namespace: secret.Namespace}}
	return r.report(ctx, account, updated, corev1.EventTypeNormal, metav1.Condition{
		Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonRealizationSuccess, Message: "Realized on NSX as " + claim.Name,
	})
}

// reportFailure keeps what an earlier success reported, which a guest may still be using.
func (r *Reconciler) reportFailure(ctx context.Context, account *v1alpha1.NSXServiceAccount, cause error) error {
	message := cause.Error()
	message = strings.ToValidUTF8(message[:min(len(message), maxMessageLength)], "")
	updated := account.DeepCopy()
	updated.Status.Phase, updated.Status.Reason = v1alpha1.PhaseFailed, "Error: "+message
	return r.report(ctx, account, updated, corev1.EventTypeWarning, metav1.Condition{
		Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonRealizationError, Message: message,
	})
}

// report writes the status and an event, unless the account says the same already.
func (r *Reconciler) report(
	ctx context.Context, account, updated *v1alpha1.NSXServiceAccount, eventType string, condition metav1.Condition,
) error {
	condition.Type, condition.ObservedGeneration = v1alpha1.ConditionRealized, account.Generation
	meta.SetStatusCondition(&updated.Status.Conditions, condition)
	if equality.Semantic.DeepEqual(account.Status, updated.Status) {
		return nil
	}
	// The patch holds only what changed, which never includes the proxy controller's field.
	if err := r.Client.Status().Patch(ctx, updated, client.MergeFrom(account)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	r.Events.Eventf(updated, nil, eventType, condition.Reason, "Realize", "%s", condition.Message)
	return nil
}
