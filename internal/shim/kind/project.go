package kind

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/shim"
)

// projectFor describes a cluster of kind's. Of seatrial.yaml it keeps the cluster's settings, the stubs and the built-in
// components. The command expects an empty cluster, and would fail to create what the other components have.
func projectFor(session shim.Session, wanted layout) (*project.Project, error) {
	options := session.Options
	options.Provider, options.Kubeconfig, options.Context = config.Embedded, "", ""
	settings, err := config.Load(session.Project, options)
	if err != nil {
		return nil, err
	}
	return project.New(&config.Config{
		Dir:        settings.Dir,
		File:       settings.File,
		Cluster:    wanted.over(settings.Cluster),
		Mirrors:    settings.Mirrors,
		Variables:  settings.Variables,
		Stubs:      settings.Stubs,
		Components: builtIn(settings.Components),
		Resync:     settings.Resync,
	}, options), nil
}

func (l layout) over(base config.Cluster) config.Cluster {
	cluster := base
	cluster.Version = cmp.Or(l.Version, base.Version)
	cluster.Nodes, cluster.Settings = len(l.Nodes), slices.Clone(l.Nodes)
	if len(base.Settings) > 0 {
		for i := range cluster.Settings {
			cluster.Settings[i].Capacity = base.Settings[min(i, len(base.Settings)-1)].Capacity
		}
	}
	cluster.FeatureGates = map[string]bool{}
	maps.Copy(cluster.FeatureGates, base.FeatureGates)
	maps.Copy(cluster.FeatureGates, l.FeatureGates)
	cluster.APIServerFlags = slices.Concat(base.APIServerFlags, l.APIServerFlags)
	return cluster
}

func builtIn(components []config.Component) []config.Component {
	var kept []config.Component
	for _, component := range components {
		if component.Builtin != "" {
			component.Needs = nil
			kept = append(kept, component)
		}
	}
	return kept
}
