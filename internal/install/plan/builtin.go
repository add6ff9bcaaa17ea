package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/install/crds"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
)

// releases has the address of each built-in's upstream release, for a version.
var releases = map[string]string{
	config.CertManager:    "https://github.com/cert-manager/cert-manager/releases/download/%s/cert-manager.yaml",
	config.PrometheusCRDs: "https://github.com/prometheus-operator/prometheus-operator/releases/download/%s/stripped-down-crds.yaml",
	config.GatewayAPICRDs: "https://github.com/kubernetes-sigs/gateway-api/releases/download/%s/standard-install.yaml",
}

// IsBuiltInCRDs reports whether the component is one of the built-ins that have only CRDs.
func (c Component) IsBuiltInCRDs() bool { return c.Builtin != "" && c.Builtin != config.CertManager }

func (c *Component) renderBuiltIn(ctx context.Context, fetcher fetch.Fetcher) error {
	if c.Version != "" {
		return c.renderRelease(ctx, fetcher)
	}
	if !c.IsBuiltInCRDs() {
		return c.renderBuiltInCertManager()
	}
	objects, err := crds.Read(c.Builtin)
	c.Objects = manifest.Wrap(objects, c.At)
	return err
}

func (c *Component) renderRelease(ctx context.Context, fetcher fetch.Fetcher) error {
	data, shown, err := fetcher.Release(ctx, config.Path{Name: fmt.Sprintf(releases[c.Builtin], c.Version), At: c.At})
	if err != nil {
		return err
	}
	documents, err := input.ParseYAML(shown, data)
	if err != nil {
		return err
	}
	objects, err := input.Objects(documents)
	if err != nil {
		return err
	}
	c.Objects = manifest.FromInput(objects)
	if c.IsBuiltInCRDs() {
		// Gateway API's release also has an admission policy, which would bind the cluster's other users.
		c.Objects = crdsOf(c.Objects)
	}
	return nil
}

// yieldBuiltInCRDs leaves a CRD to another component that has it too. Otherwise each would overwrite the other's.
func (p Plan) yieldBuiltInCRDs() {
	for i, builtIn := range p {
		if !builtIn.IsBuiltInCRDs() {
			continue
		}
		p[i].Objects = slices.DeleteFunc(slices.Clone(builtIn.Objects), func(crd manifest.Object) bool {
			return slices.ContainsFunc(slices.Concat(p[:i], p[i+1:]), func(other Component) bool {
				return !other.Patch && other.Renders(builtIn.RefTo(crd))
			})
		})
	}
}

// mayLookFor puts whatever runs a program after the built-in CRDs. An operator often asks only once, as it starts,
// whether the cluster has these kinds, and a chart may ask as it is rendered.
func (c Component) mayLookFor(other Component) string {
	if other.IsBuiltInCRDs() && c.Builtin == "" && c.MayUseImages() {
		return "it may look for these CRDs as it starts"
	}
	return ""
}
