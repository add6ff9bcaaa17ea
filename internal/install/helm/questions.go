package helm

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

var (
	asksForAPIs = regexp.MustCompile(`\.APIVersions\b`)
	// The second form is a lookup whose arguments are variables. Prose that has the word matches neither.
	looksUp = regexp.MustCompile(`\blookup\s+"|[({=]-?\s*lookup\s`)
)

// Questions says what a chart's templates may ask the cluster.
type Questions struct {
	// APIs is set if they read .Capabilities.APIVersions, and Objects if they call lookup.
	APIs, Objects bool
	text          string
}

// Mention reports whether the templates or values have a group version such as cert-manager.io/v1.
func (q Questions) Mention(groupVersion string) bool { return strings.Contains(q.text, groupVersion) }

// Questions reads the templates of the chart and its dependencies.
func (c *Chart) Questions(ctx context.Context) (Questions, error) {
	loaded, err := c.open(ctx)
	if err != nil {
		return Questions{}, err
	}
	var templates strings.Builder
	allValues := []map[string]any{c.values}
	eachChart(loaded, func(part *chart.Chart) {
		allValues = append(allValues, part.Values)
		for _, file := range part.Templates {
			templates.Write(file.Data)
		}
	})
	values, err := json.Marshal(allValues)
	if err != nil {
		return Questions{}, err
	}
	text := templates.String() + string(values)
	return Questions{APIs: asksForAPIs.MatchString(text), Objects: looksUp.MatchString(text), text: text}, nil
}

// PreviewWith renders Preview again, for a cluster that also has these entries in .Capabilities.APIVersions.
func (c *Chart) PreviewWith(ctx context.Context, kubernetes string, apiVersions []string) error {
	loaded, err := c.open(ctx)
	if err != nil {
		return err
	}
	return c.preview(ctx, loaded, kubernetes, apiVersions...)
}
