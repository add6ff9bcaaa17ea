package controlplane

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"

	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/project/input"
)

// The errors here start with the key of seatrial.yaml that is at fault, by which
// the command line finds its place.

func (c *cluster) setFeatureGates() error {
	gates := feature.DefaultMutableFeatureGate
	var known []string
	for name := range gates.GetAll() {
		known = append(known, string(name))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Cluster.FeatureGates)) {
		if _, exists := gates.GetAll()[featuregate.Feature(name)]; !exists {
			return errcode.Setting("featureGates", fmt.Errorf("unknown gate %q%s", name, input.Suggest(name, known)))
		}
	}
	if err := gates.SetFromMap(c.Cluster.FeatureGates); err != nil {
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
