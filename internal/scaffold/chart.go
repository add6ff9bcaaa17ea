package scaffold

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

var (
	plainKey  = regexp.MustCompile(`^[\w-]+$`)
	imageKey  = regexp.MustCompile(`(?i)image`)
	crdSwitch = regexp.MustCompile(`(?i)crd`)
	// Charts in these folders are not the operator's own.
	notForCharts = []string{"test", "tests", "e2e", "example", "examples", "samples", "docs", "hack"}
)

// charts returns those that can be installed. The one with the project's name
// comes first, then operators, then the rest.
func (r *repository) charts() []string {
	const maxDepth = 4
	var charts []string
	r.walk(".", maxDepth, func(dir string) bool {
		if slices.Contains(notForCharts, path.Base(dir)) {
			return false
		}
		if r.isChart(dir) && r.fields(path.Join(dir, "Chart.yaml"))["type"] != "library" {
			charts = append(charts, dir)
		}
		return !r.isChart(dir)
	})
	slices.SortStableFunc(charts, func(a, b string) int { return r.chartRank(a) - r.chartRank(b) })
	return charts
}

func (r *repository) chartRank(dir string) int {
	name := r.chartName(dir)
	switch {
	case slices.Contains(r.names, name):
		return 0
	case strings.Contains(name, "crd"):
		return 3
	case strings.Contains(name, "operator") || r.has(path.Join(dir, "crds")):
		return 1
	}
	return 2
}

func (r *repository) chartName(dir string) string {
	name, _ := r.fields(path.Join(dir, "Chart.yaml"))["name"].(string)
	return label(name)
}

// readChart returns a chart's component, with the values that it needs on an empty cluster. A value's
// name only suggests what it does, so a change is kept only if it has the intended effect on what is rendered.
func (r *repository) readChart(ctx context.Context, source recipe.Source) (*component, error) {
	dir := source.Chart
	name, values := r.chartName(dir), flatten("", r.fields(path.Join(dir, "values.yaml")))
	c := &component{
		Name: label(cmp.Or(source.Release, name)), Chart: dir, Namespace: cmp.Or(source.Namespace, name+"-system"),
		Values: source.Values, Set: r.settingsOf(source),
	}
	if values["image.repository"] == "" && r.canBuild() {
		c.Set = append(c.Set, setting{"The chart names no image.", "image.repository", name}, setting{"", "image.tag", localTag})
	}
	if err := r.render(ctx, c); err != nil && !r.renderWithCIValues(ctx, c) {
		return nil, err
	}
	set := func(count func(objects) int, settings ...setting) {
		r.try(ctx, c, count, func(c *component) {
			c.Set = slices.DeleteFunc(slices.Clone(c.Set), func(old setting) bool {
				return slices.ContainsFunc(settings, func(s setting) bool { return s.Key == old.Key })
			})
			c.Set = append(c.Set, settings...)
		})
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		prefix, isImage := strings.CutSuffix(key, "repository")
		switch {
		case values[key] == false && crdSwitch.MatchString(key):
			set(func(all objects) int { return max(0, 1-len(all.crds())) }, setting{"The cluster starts without the CRDs.", key, true})
		case isImage:
			set(r.countIrreplaceable, unpin(prefix, values, name)...)
		}
	}
	return c, nil
}

// renderWithCIValues adds the first file of the chart's folder "ci", where chart-testing keeps
// values with which the chart installs. It reports whether the chart then renders.
func (r *repository) renderWithCIValues(ctx context.Context, c *component) bool {
	examples := r.yamlFiles(path.Join(c.Chart, "ci"))
	if len(examples) == 0 {
		return false
	}
	c.Values = slices.Concat(examples[:1], c.Values)
	return r.render(ctx, c) == nil
}

// settingsOf returns what a recipe gives with --set, but for the keys that point the chart at the recipe's own build.
func (r *repository) settingsOf(source recipe.Source) []setting {
	var settings []setting
	add := func(assignments []string, typed func(string) any) {
		for _, assignment := range assignments {
			if strings.ContainsAny(assignment, `{\`) {
				// The value may be a secret.
				key, _, _ := strings.Cut(assignment, "=")
				r.warn(r.at("Makefile"), "--set %s=… is not carried over; add it to the chart's \"values\"", key)
				continue
			}
			for one := range strings.SplitSeq(assignment, ",") {
				key, value, _ := strings.Cut(one, "=")
				if !imageKey.MatchString(key) && value != "" {
					settings = slices.DeleteFunc(settings, func(old setting) bool { return old.Key == key })
					settings = append(settings, setting{Key: key, Value: typed(value)})
				}
			}
		}
	}
	add(source.Set, typedValue)
	add(source.SetString, func(text string) any { return text })
	return settings
}

// typedValue reads a value as Helm's --set does.
func typedValue(text string) any {
	if parsed, err := strvals.Parse("key=" + text); err == nil && parsed["key"] != nil {
		return parsed["key"]
	}
	return text
}

// unpin returns the settings that give the image under a prefix a name and a tag, and no digest.
func unpin(prefix string, values map[string]any, name string) []setting {
	settings := []setting{{"A build stands only for an image with a name, and with no digest.", prefix + "tag", localTag}}
	if repository, _ := values[prefix+"repository"].(string); !(container{Image: repository}).isReplaceable() {
		settings = append(settings, setting{"", prefix + "repository", name})
	}
	for _, key := range []string{prefix + "digest", prefix + "sha", prefix + "sha256"} {
		if value, isSet := values[key]; isSet && value != "" {
			settings = append(settings, setting{"", key, ""})
		}
	}
	return settings
}

// flatten returns the single values by their dotted keys, with null as empty text.
func flatten(prefix string, values map[string]any) map[string]any {
	flat := map[string]any{}
	for key, value := range values {
		if !plainKey.MatchString(key) {
			continue
		}
		switch value := value.(type) {
		case map[string]any:
			maps.Copy(flat, flatten(prefix+key+".", value))
		case nil:
			flat[prefix+key] = ""
		case string, bool:
			flat[prefix+key] = value
		}
	}
	return flat
}
