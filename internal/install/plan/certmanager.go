package plan

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/install/certmanager"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
)

// RunsCertManager reports whether the component is the built-in cert-manager.
func (c Component) RunsCertManager() bool { return c.Builtin == config.CertManager && c.Version == "" }

// RunsCertManager reports whether one of the components is the built-in cert-manager.
func (p Plan) RunsCertManager() bool { return slices.ContainsFunc(p, Component.RunsCertManager) }

func (c *Component) renderBuiltInCertManager() error {
	crds, err := certmanager.CRDs()
	if err != nil {
		return err
	}
	placeholders, err := certmanager.Placeholders()
	if err != nil {
		return err
	}
	c.Objects = append(manifest.Wrap(crds, c.At), manifest.NewNamespace(certmanager.Namespace, c.At))
	c.Placeholders = manifest.Wrap(placeholders, c.At)
	return nil
}

// shareCertManagerNamespace has the built-in cert-manager apply its namespace as
// another component declares it. Otherwise each would undo the other's labels.
func (p Plan) shareCertManagerNamespace() {
	builtIn := slices.IndexFunc(p, Component.RunsCertManager)
	if builtIn < 0 {
		return
	}
	isNamespace := func(o manifest.Object) bool { return o.Is(manifest.Namespace) && o.GetName() == certmanager.Namespace }
	own := slices.IndexFunc(p[builtIn].Objects, isNamespace)
	for i, other := range p {
		if i == builtIn || other.Patch {
			continue
		}
		if declared := slices.IndexFunc(other.Objects, isNamespace); declared >= 0 {
			p[builtIn].Objects[own] = other.Objects[declared]
		}
	}
}

// RequireCertManager fails if an object needs cert-manager and no component can bring it.
// It is for a cluster that starts with nothing installed.
func (p Plan) RequireCertManager() error {
	if slices.ContainsFunc(p, Component.mayBringCertManager) {
		return nil
	}
	for _, component := range p {
		for _, object := range component.AllObjects() {
			if object.NeedsCertManager() {
				return fmt.Errorf("%s: cert-manager is missing: %s of the component %q needs it; %s",
					object.At, object, component.Name, config.AddCertManager)
			}
		}
	}
	return nil
}

func (c Component) mayBringCertManager() bool {
	return slices.Contains(c.provides(), groupKey(manifest.CertManagerGroup)) || c.Run != "" || c.NeedsClusterToRender()
}
