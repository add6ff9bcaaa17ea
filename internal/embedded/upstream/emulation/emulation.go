// Package emulation makes the Kubernetes components of this process behave as an earlier version.
package emulation

import (
	"errors"

	semantic "k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	base "k8s.io/component-base/compatibility"

	"github.com/seatrial/seatrial/internal/version"
)

// Set does what --emulated-version does, for every component at once, and also makes the API
// server report that version. It does nothing for "". Call it before any component's options
// are made, and before feature gates are set.
func Set(wanted string) error {
	if wanted == "" {
		return nil
	}
	reported, err := version.Embedded(wanted)
	if err != nil {
		return err
	}
	chosen, err := semantic.ParseSemantic(reported)
	if err != nil {
		return err
	}
	effective := compatibility.DefaultBuildEffectiveVersion()
	effective.SetEmulationVersion(chosen)
	if err := errors.Join(effective.Validate()...); err != nil {
		return err
	}
	registry := compatibility.DefaultComponentGlobalsRegistry
	registry.Reset()
	return registry.Register(base.DefaultKubeComponent, reportedVersion{effective, chosen}, feature.DefaultMutableFeatureGate)
}

// reportedVersion changes what /version answers. Upstream has the emulated version only in
// fields of its own, which neither Helm nor kubectl nor an operator's version check reads.
type reportedVersion struct {
	base.MutableEffectiveVersion
	chosen *semantic.Version
}

func (v reportedVersion) Info() *apiversion.Info {
	info := v.MutableEffectiveVersion.Info()
	// They differ if the API server was also given --emulated-version.
	if v.EmulationVersion().Minor() == v.chosen.Minor() {
		info.GitVersion = "v" + v.chosen.String()
		info.Major, info.Minor = info.EmulationMajor, info.EmulationMinor
	}
	return info
}
