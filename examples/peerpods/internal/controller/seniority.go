package controller

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
)

// bySeniority returns the configs that are, or may come to be, in force, with the oldest first.
func bySeniority(all []v1alpha1.PeerPodConfig) []*v1alpha1.PeerPodConfig {
	var configs []*v1alpha1.PeerPodConfig
	for i := range all {
		if config := &all[i]; config.DeletionTimestamp.IsZero() || controllerutil.ContainsFinalizer(config, finalizer) {
			configs = append(configs, config)
		}
	}
	slices.SortFunc(configs, func(a, b *v1alpha1.PeerPodConfig) int {
		return cmp.Or(
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			// Those times are whole seconds. A config of the same second must not unseat the one in force.
			cmp.Compare(incumbency(b), incumbency(a)),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return configs
}

func incumbency(config *v1alpha1.PeerPodConfig) int {
	if controllerutil.ContainsFinalizer(config, finalizer) {
		return 1
	}
	return 0
}

// standBy tells a config that an older one is in force.
func (r *reconciler) standBy(ctx context.Context, config, oldest *v1alpha1.PeerPodConfig) error {
	// It has nothing to withdraw, but a copy of the oldest comes with the finalizer.
	if err := r.setFinalizer(ctx, config, false); err != nil {
		return err
	}
	report := newReport(config)
	config.Status = v1alpha1.PeerPodConfigStatus{}
	report.add(v1alpha1.Accepted, problem("OlderConfigInForce",
		"The older PeerPodConfig %s is in force; edit that one, or delete it to let the next oldest take over",
		client.ObjectKeyFromObject(oldest)))
	return r.publish(ctx, report)
}
