package controlplane

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	metricsfeatures "k8s.io/component-base/metrics/features"

	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/settings"
)

func (c *cluster) setFeatureGates() error {
	gates := feature.DefaultMutableFeatureGate
	for _, name := range slices.Sorted(maps.Keys(c.Cluster.FeatureGates)) {
		stages := gates.GetAllVersioned()[featuregate.Feature(name)]
		if len(stages) > 0 && stages[0].Version.GreaterThan(gates.EmulationVersion()) {
			err := fmt.Errorf("the gate %q is new in v%s, and the cluster is Kubernetes v%s",
				name, stages[0].Version, gates.EmulationVersion())
			return errcode.Setting("featureGates", err)
		}
	}
	if err := settings.SetFeatureGates(gates, c.Cluster.FeatureGates); err != nil {
		return errcode.Setting("featureGates", err)
	}
	return nil
}

// turnOffNativeHistograms saves memory: each new bucket of such a histogram is an allocation that lasts,
// and keeps the memory around it from being returned. An earlier version does not have the gate.
func (c *cluster) turnOffNativeHistograms() error {
	const gate = metricsfeatures.NativeHistograms
	if c.Cluster.FeatureGates[string(gate)] || !feature.DefaultFeatureGate.Enabled(gate) {
		return nil
	}
	return feature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{string(gate): false})
}

// placeFlagFiles puts copies of the files that flags name at their own paths.
func (c *cluster) placeFlagFiles() error {
	for path, content := range c.FlagFiles {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// blameFlags attributes a failure of the API server to the user's flags, if there are any.
func (c *cluster) blameFlags(err error) error {
	if err != nil && len(c.Cluster.APIServerFlags) > 0 {
		return errcode.Setting("apiServerFlags", err)
	}
	return err
}
