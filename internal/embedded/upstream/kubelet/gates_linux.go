package kubelet

import (
	"maps"

	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/features"

	"github.com/seatrial/seatrial/internal/embedded/upstream/emulation"
	"github.com/seatrial/seatrial/internal/embedded/upstream/versionstamp"
	"github.com/seatrial/seatrial/internal/version"
)

// Emulate gives the kubelet the feature gates of an earlier version, and has it report that
// version. Upstream's kubelet has no such flag. With its own gates, it would ask the API
// server for resources that are not served. Call it first in the process; it does nothing for "".
func Emulate(wanted string) error {
	if wanted == "" {
		return nil
	}
	reported, err := version.Embedded(wanted)
	if err != nil {
		return err
	}
	if err := emulation.Set(wanted); err != nil {
		return err
	}
	return versionstamp.Set(reported)
}

// setFeatureGates sets those that the node needs, and then the user's. It returns what the kubelet is to read.
func setFeatureGates(gates featuregate.MutableFeatureGate, o Options) (featuregate.FeatureGate, error) {
	wanted := map[string]bool{string(features.KubeletInUserNamespace): true}
	// With EventedPLEG, the runtime announces each exit, instead of being asked once a second.
	_, canRelist := gates.GetAll()[features.PLEGOnDemandRelist]
	if o.FastPaths && canRelist {
		wanted[string(features.EventedPLEG)] = true
	}
	maps.Copy(wanted, o.FeatureGates)
	if err := gates.SetFromMap(wanted); err != nil {
		return nil, err
	}
	if _, isSet := wanted[string(features.EventedPLEG)]; o.FastPaths && !isSet {
		return withRelists{gates}, nil
	}
	return gates, nil
}

// withRelists has the fast paths' gates on in a version that is too old to set them.
// They change only how soon the kubelet notices a container's change.
type withRelists struct{ featuregate.FeatureGate }

func (g withRelists) Enabled(gate featuregate.Feature) bool {
	return gate == features.EventedPLEG || gate == features.PLEGOnDemandRelist || g.FeatureGate.Enabled(gate)
}
