// Package proxy keeps every account's status.proxyEndpoints equal to the
// management proxy's. It has its own queue and never calls NSX, so a slow or
// absent NSX cannot hold it up.
package proxy

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
)

// +kubebuilder:rbac:groups="",resources=services,verbs=list;watch
// +kubebuilder:rbac:groups=nsx.vmware.com,resources=nsxserviceaccounts,verbs=list;watch
// +kubebuilder:rbac:groups=nsx.vmware.com,resources=nsxserviceaccounts/status,verbs=patch

// Services selects the only Services that need to be cached.
func Services() labels.Selector {
	return labels.SelectorFromSet(labels.Set{v1alpha1.ProxyLabel: ""})
}

// Reconciler writes one account's proxy endpoints.
type Reconciler struct {
	Client client.Client
}

// Reconcile writes only if the endpoints differ.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var account v1alpha1.NSXServiceAccount
	if err := r.Client.Get(ctx, request.NamespacedName, &account); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	var services corev1.ServiceList
	if err := r.Client.List(ctx, &services, client.MatchingLabelsSelector{Selector: Services()}); err != nil {
		return reconcile.Result{}, fmt.Errorf("listing proxy Services: %w", err)
	}
	wanted := choose(services.Items)
	if equality.Semantic.DeepEqual(account.Status.ProxyEndpoints, wanted) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(r.write(ctx, &account, wanted))
}

// write sets the whole field and nothing else. It therefore needs no resource
// version, and never conflicts with the controller that writes the rest of the status.
func (r *Reconciler) write(ctx context.Context, account *v1alpha1.NSXServiceAccount, endpoints v1alpha1.ProxyEndpoints) error {
	var value map[string]any // In a merge patch, null removes.
	if len(endpoints.Addresses)+len(endpoints.Ports) > 0 {
		value = map[string]any{"addresses": endpoints.Addresses, "ports": endpoints.Ports}
	}
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"proxyEndpoints": value}})
	if err != nil {
		return err
	}
	return r.Client.Status().Patch(ctx, account, client.RawPatch(types.MergePatchType, patch))
}
