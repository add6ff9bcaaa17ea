package controller

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
)

// configChanged passes over the controller's writes to the status. The start of a deletion raises the generation too,
// and a watch that was cut off reports a config that was deleted and made again as an update.
func configChanged(update event.UpdateEvent) bool {
	before, after := update.ObjectOld, update.ObjectNew
	lostFinalizer := controllerutil.ContainsFinalizer(before, finalizer) && !controllerutil.ContainsFinalizer(after, finalizer)
	return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID() || lostFinalizer
}

// nodeChanged passes over heartbeats, and all else that has no bearing on slots.
func nodeChanged(update event.UpdateEvent) bool {
	before, after := update.ObjectOld.(*corev1.Node), update.ObjectNew.(*corev1.Node)
	return !maps.Equal(before.Labels, after.Labels) ||
		!sameSlots(before.Status.Capacity, after.Status.Capacity) ||
		!sameSlots(before.Status.Allocatable, after.Status.Allocatable)
}

func sameSlots(a, b corev1.ResourceList) bool {
	if slots, found := a[podvm.DefaultSlotResource]; found {
		return hasSlots(b, &slots)
	}
	return hasSlots(b, nil)
}

// requestsIfUsed passes over the Secrets and ConfigMaps that no config has a use for.
func (r *reconciler) requestsIfUsed(ctx context.Context, object client.Object) []reconcile.Request {
	name := object.GetName()
	isNamedIn := func(spec *v1alpha1.PeerPodConfigSpec) bool {
		return spec != nil && (name == spec.CloudSecretName || name == spec.ConfigMapName)
	}
	uses := func(config v1alpha1.PeerPodConfig) bool {
		return strings.HasPrefix(name, manifests.WebhookName) || isNamedIn(withDefaults(config.Spec)) || isNamedIn(config.Status.InForce)
	}
	var configs v1alpha1.PeerPodConfigList
	err := r.client.List(ctx, &configs, client.InNamespace(object.GetNamespace()))
	// In doubt, a needless pass is better than a missed one.
	if err != nil || slices.ContainsFunc(configs.Items, uses) {
		return wholeCluster
	}
	return nil
}
