package helm

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/seatrial/seatrial/internal/project/input"
)

// deepestDependency stops charts that depend on each other.
const deepestDependency = 10

// provider returns a dependency that is not on disk, or nil to leave it out.
type provider func(ref reference, wanted *chart.Dependency) (*chart.Chart, error)

// openLocal loads a chart from disk, and adds in memory the enabled dependencies that are not in its folder charts.
func (c *Chart) openLocal(ctx context.Context, path string) (*chart.Chart, error) {
	enabled, err := c.enabledDependencies(path)
	if err != nil {
		return nil, err
	}
	return c.assemble(path, 0, func(ref reference, wanted *chart.Dependency) (*chart.Chart, error) {
		if !enabled[ref] {
			return nil, nil
		}
		if !input.IsURL(ref.repository) {
			return nil, input.Errorf(c.settings.Chart.At,
				"the chart's dependency %s has no repository's URL; give it one, or run `helm dependency build`", wanted.Name)
		}
		return c.download(ctx, ref)
	})
}

// enabledDependencies has Helm evaluate conditions and tags on a chart whose missing dependencies are placeholders.
func (c *Chart) enabledDependencies(path string) (map[reference]bool, error) {
	// A version that no other chart has identifies a placeholder, even after Helm has renamed it to its alias.
	placeholders := map[string]reference{}
	outline, err := c.assemble(path, 0, func(ref reference, wanted *chart.Dependency) (*chart.Chart, error) {
		wanted.Version = fmt.Sprintf("0.0.0-placeholder.%d", len(placeholders))
		placeholders[wanted.Version] = ref
		return &chart.Chart{Metadata: &chart.Metadata{Name: wanted.Name, Version: wanted.Version}, Values: enablingValues(wanted)}, nil
	})
	if err != nil || len(placeholders) == 0 {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(outline, c.values); err != nil {
		return nil, c.renderError(err)
	}
	enabled := map[reference]bool{}
	eachChart(outline, func(part *chart.Chart) {
		if ref, isPlaceholder := placeholders[part.Metadata.Version]; isPlaceholder {
			enabled[ref] = true
		}
	})
	return enabled, nil
}

// enablingValues returns defaults with which a dependency would switch itself on. Its real
// ones are not known yet, so only its parents' values may rule it out.
func enablingValues(wanted *chart.Dependency) map[string]any {
	name := wanted.Name
	if wanted.Alias != "" {
		name = wanted.Alias
	}
	values := map[string]any{}
	for condition := range strings.SplitSeq(strings.TrimSpace(wanted.Condition), ",") {
		path, isOwn := strings.CutPrefix(condition, name+".")
		if !isOwn {
			continue
		}
		var value any = true
		for _, key := range slices.Backward(strings.Split(path, ".")) {
			value = map[string]any{key: value}
		}
		values = loader.MergeMaps(values, value.(map[string]any))
	}
	return values
}

func (c *Chart) assemble(path string, depth int, provide provider) (*chart.Chart, error) {
	if depth > deepestDependency {
		return nil, input.Errorf(c.settings.Chart.At, "cannot load the chart %s: its dependencies form a cycle", input.Display(path))
	}
	if err := checkChartAt(path); err != nil {
		return nil, err
	}
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, input.Errorf(c.settings.Chart.At, "cannot load the chart %s: %v", input.Display(path), err)
	}
	vendored := slices.Clone(loaded.Dependencies())
	for _, wanted := range loaded.Metadata.Dependencies {
		if slices.ContainsFunc(vendored, func(present *chart.Chart) bool { return present.Name() == wanted.Name }) {
			continue
		}
		var dependency *chart.Chart
		if folder, isLocal := strings.CutPrefix(wanted.Repository, "file://"); isLocal {
			if !filepath.IsAbs(folder) {
				folder = filepath.Join(path, folder)
			}
			dependency, err = c.assemble(folder, depth+1, provide)
		} else {
			dependency, err = provide(reference{wanted.Repository, wanted.Name, lockedVersion(loaded, wanted)}, wanted)
		}
		if err != nil {
			return nil, err
		}
		if dependency != nil && !hasDependency(loaded, dependency) {
			loaded.AddDependency(dependency)
		}
	}
	return loaded, nil
}

// hasDependency is true of the second alias of one chart.
func hasDependency(parent, dependency *chart.Chart) bool {
	return slices.ContainsFunc(parent.Dependencies(), func(present *chart.Chart) bool {
		return present.Name() == dependency.Name() && present.Metadata.Version == dependency.Metadata.Version
	})
}

func lockedVersion(parent *chart.Chart, wanted *chart.Dependency) string {
	if parent.Lock == nil {
		return wanted.Version
	}
	for _, locked := range parent.Lock.Dependencies {
		if locked.Name == wanted.Name && locked.Repository == wanted.Repository && satisfies(locked.Version, wanted.Version) {
			return locked.Version
		}
	}
	return wanted.Version
}
