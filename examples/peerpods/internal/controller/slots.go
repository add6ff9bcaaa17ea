package controller

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
)

// keepSlots gives the selected nodes their slots, and takes away those of all others.
func (r *reconciler) keepSlots(ctx context.Context, config *v1alpha1.PeerPodConfig) outcome {
	spec := config.Status.InForce
	limit, err := resource.ParseQuantity(spec.Limit)
	if err != nil {
		return failure(fmt.Errorf("reading status.inForce.limit: %w", err))
	}
	selector := labels.SelectorFromSet(spec.NodeSelector)
	config.Status.SelectedNodes = 0
	err = r.setSlots(ctx, r.client, func(node *corev1.Node) *resource.Quantity {
		if !selector.Matches(labels.Set(node.Labels)) {
			return nil
		}
		config.Status.SelectedNodes++
		return &limit
	})
	switch {
	case err != nil:
		return failure(err)
	case config.Status.SelectedNodes == 0:
		return problem("NoNodeSelected", "No node has the labels %s; label one, or change spec.nodeSelector", selector)
	}
	return done("Advertised", "Each selected node has %s of %s", spec.Limit, podvm.DefaultSlotResource)
}

// withdrawSlots reads past the cache, since no later pass would catch a node that it missed.
func (r *reconciler) withdrawSlots(ctx context.Context) error {
	return r.setSlots(ctx, r.live, func(*corev1.Node) *resource.Quantity { return nil })
}

// setSlots gives each node what slotsFor returns, where nil is none. It tries all, and returns the first error.
func (r *reconciler) setSlots(ctx context.Context, reader client.Reader, slotsFor func(*corev1.Node) *resource.Quantity) error {
	var nodes corev1.NodeList
	if err := reader.List(ctx, &nodes); err != nil {
		return fmt.Errorf("listing nodes: %w", err)
	}
	var first error
	for i := range nodes.Items {
		node := &nodes.Items[i]
		if slots := slotsFor(node); !hasSlots(node.Status.Capacity, slots) || !hasSlots(node.Status.Allocatable, slots) {
			// One node that fails must not keep the others from their slots.
			if err := r.patchSlots(ctx, node, slots); err != nil && first == nil {
				first = err
			}
		}
	}
	return first
}

// patchSlots also writes allocatable, which the scheduler reads and the kubelet would update only later.
func (r *reconciler) patchSlots(ctx context.Context, node *corev1.Node, slots *resource.Quantity) error {
	resources := map[string]*resource.Quantity{podvm.DefaultSlotResource: slots}
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"capacity": resources, "allocatable": resources}})
	if err != nil {
		return wrap(err, "encoding the slots of Node %s", node.Name)
	}
	err = r.client.Status().Patch(ctx, node, client.RawPatch(types.MergePatchType, patch))
	return wrap(client.IgnoreNotFound(err), "setting the slots of Node %s", node.Name)
}

func hasSlots(resources corev1.ResourceList, want *resource.Quantity) bool {
	got, found := resources[podvm.DefaultSlotResource]
	if want == nil {
		return !found
	}
	return found && got.Equal(*want)
}
