package controlplane

import (
	"os"
	"path/filepath"

	"k8s.io/apiserver/pkg/util/feature"
	metricsfeatures "k8s.io/component-base/metrics/features"

	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/settings"
)

func (c *cluster) setFeatureGates() error {
	// Each new bucket of such a histogram is an allocation that lasts, and keeps the memory around it from being returned.
	if err := feature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{string(metricsfeatures.NativeHistograms): false}); err != nil {
		return err
	}
	if err := settings.SetFeatureGates(feature.DefaultMutableFeatureGate, c.Cluster.FeatureGates); err != nil {
		return errcode.Setting("featureGates", err)
	}
	return nil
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
