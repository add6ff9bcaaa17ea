package controller

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
)

// keepDaemon runs the daemon even without its settings, since a cloud may grant credentials to the node itself.
func (r *reconciler) keepDaemon(ctx context.Context, config *v1alpha1.PeerPodConfig) (settings, daemon outcome) {
	missing, err := r.missingSettings(ctx, config)
	if err != nil {
		return failure(err), failure(err)
	}
	settings = done("Found", "The Secret and the ConfigMap exist")
	if len(missing) > 0 {
		settings = problem("SettingsMissing", "The daemon runs without %s, not found in the namespace %s; it restarts when one is created",
			strings.Join(missing, " and "), config.Namespace)
	}

	set, err := r.keep(ctx, config, manifests.Daemon(config.Namespace, r.DaemonImage, *config.Status.InForce, missing))
	if err != nil {
		return settings, failure(err)
	}
	desired, available := statusCount(set, "desiredNumberScheduled"), statusCount(set, "numberAvailable")
	// The DaemonSet controller does not watch for deleted nodes, so it may still count one.
	desired = min(desired, int64(config.Status.SelectedNodes))
	config.Status.DaemonNodes = int32(available)
	statusIsStale := statusCount(set, "observedGeneration") < set.GetGeneration()
	if statusIsStale || statusCount(set, "updatedNumberScheduled") < desired || available < desired {
		return settings, waiting("RollingOut", "Waiting for the pods of %s", describe(set))
	}
	return settings, done("Available", "The daemon is available on each node that can run it")
}

func (r *reconciler) missingSettings(ctx context.Context, config *v1alpha1.PeerPodConfig) ([]string, error) {
	var missing []string
	for _, source := range []struct {
		kind schema.GroupVersionKind
		name string
	}{
		{secretKind, config.Status.InForce.CloudSecretName},
		{configMapKind, config.Status.InForce.ConfigMapName},
	} {
		err := r.client.Get(ctx, client.ObjectKey{Namespace: config.Namespace, Name: source.name}, metadataOf(source.kind))
		if apierrors.IsNotFound(err) {
			missing = append(missing, source.kind.Kind+" "+source.name)
		} else if err != nil {
			return nil, fmt.Errorf("looking for %s %s/%s: %w", source.kind.Kind, config.Namespace, source.name, err)
		}
	}
	return missing, nil
}
