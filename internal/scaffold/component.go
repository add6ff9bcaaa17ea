package scaffold

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/version"
)

// component is an item of "components", with what it renders.
type component struct {
	Name string
	// Why is a comment on where it comes from.
	Why       string
	Manifests []string
	// Namespace is a chart's, or that of the manifests that name none.
	Namespace string

	Kustomize string
	// Unrestricted lets the kustomization read files above its folder.
	Unrestricted bool
	Images       []types.Image
	// Restored undo the names that the repository's own tests leave in the kustomization.
	Restored []types.Image
	Patches  []patch

	Chart  string
	Values []string
	Set    []setting

	objects objects
}

// patch changes every object of a kind.
type patch struct{ Why, Kind, Text string }

// setting is one of a chart's values: text, a number or a boolean.
type setting struct {
	Why, Key string
	Value    any
}

// source is where the component is, for a message.
func (c *component) source() string {
	if len(c.Manifests) > 0 {
		return c.Manifests[0]
	}
	return c.Kustomize + c.Chart
}

func objectsOf(components []*component) objects {
	var all objects
	for _, c := range components {
		all = append(all, c.objects...)
	}
	return all
}

// render fills in the component's objects, as a run would make them.
func (r *repository) render(ctx context.Context, c *component) error {
	if c.Chart != "" {
		return r.renderChart(ctx, c)
	}
	settings := config.Component{Name: c.Name, At: r.at(c.Kustomize), Overrides: config.Overrides{Images: c.Images}}
	if c.Kustomize != "" {
		settings.Kustomize = r.path(c.Kustomize)
	}
	if c.Unrestricted {
		settings.LoadRestrictor = config.LoadAnywhere
	}
	for _, p := range c.Patches {
		target := &types.Selector{ResId: resid.NewResIdKindOnly(p.Kind, "")}
		settings.Overrides.Patches = append(settings.Overrides.Patches, types.Patch{Patch: p.Text, Target: target})
	}
	for _, name := range c.Manifests {
		settings.Manifests = append(settings.Manifests, r.path(name))
	}
	plan, err := install.Render(ctx, &config.Config{Components: []config.Component{settings}}, r.fetcher, install.RenderOptions{})
	if err != nil {
		return err
	}
	c.objects = nil
	for _, o := range plan[0].Objects {
		c.objects = append(c.objects, object{Unstructured: o.Unstructured, at: o.At, defaultNamespace: c.Namespace})
	}
	return nil
}

func (r *repository) renderChart(ctx context.Context, c *component) error {
	settings := &config.Helm{Chart: r.path(c.Chart), Release: c.Name}
	for _, file := range c.Values {
		settings.Values = append(settings.Values, config.Values{File: r.path(file)})
	}
	for _, s := range c.Set {
		_, isText := s.Value.(string)
		settings.Set = append(settings.Set, config.Setting{Assignment: fmt.Sprint(s.Key, "=", s.Value), Text: isText})
	}
	chart, err := helm.Load(ctx, r.fetcher, config.Component{Name: c.Name, Namespace: c.Namespace, Helm: settings}, version.Kubernetes())
	if err != nil {
		return err
	}
	if chart.Preview == nil && len(chart.CRDs) == 0 {
		return input.Errorf(r.at(c.Chart), "the chart renders nothing with its own values and no cluster")
	}
	c.objects = nil
	for _, o := range slices.Concat(chart.CRDs, chart.Preview) {
		c.objects = append(c.objects, object{Unstructured: o, at: r.at(c.Chart), defaultNamespace: c.Namespace})
	}
	return nil
}

// try keeps a change to the component only if it still renders, and count is then lower.
func (r *repository) try(ctx context.Context, c *component, count func(objects) int, change func(*component)) {
	changed := *c
	change(&changed)
	before := count(c.objects)
	if before == 0 || r.render(ctx, &changed) != nil {
		return
	}
	if count(changed.objects) < before {
		*c = changed
	}
}

func (r *repository) path(name string) config.Path {
	if strings.HasPrefix(name, config.ModulePrefix) {
		return config.Path{Name: name}
	}
	return config.Path{Name: r.abs(name), At: r.at(name)}
}
