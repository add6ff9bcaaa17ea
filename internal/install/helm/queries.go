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
	// looksUp takes the kind from the second argument of lookup.
	looksUp = regexp.MustCompile(`\blookup\s+(?:"[^"]*"|[$.][\w.]*|\([^()]*\))\s+"(\w+)"`)
)

// ClusterQueries says what a chart's templates may ask the cluster.
type ClusterQueries struct {
	// APIVersions is set if they read .Capabilities.APIVersions.
	APIVersions bool
	// LookupKinds are the kinds that they pass to lookup.
	LookupKinds []string
	text        string
}

// Mention reports whether the templates or values, which are written as JSON, have some text.
func (q ClusterQueries) Mention(text string) bool { return strings.Contains(q.text, text) }

// ClusterQueries reads the templates of the chart and its dependencies.
func (c *Chart) ClusterQueries(ctx context.Context) (ClusterQueries, error) {
	loaded, err := c.open(ctx)
	if err != nil {
		return ClusterQueries{}, err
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
		return ClusterQueries{}, err
	}
	text := templates.String() + string(values)
	queries := ClusterQueries{APIVersions: asksForAPIs.MatchString(text), text: text}
	for _, call := range looksUp.FindAllStringSubmatch(text, -1) {
		queries.LookupKinds = append(queries.LookupKinds, call[1])
	}
	return queries, nil
}

// PreviewWith renders Preview again, for a cluster that also has these entries in .Capabilities.APIVersions.
func (c *Chart) PreviewWith(ctx context.Context, kubernetes string, apiVersions []string) error {
	loaded, err := c.open(ctx)
	if err != nil {
		return err
	}
	return c.preview(ctx, loaded, kubernetes, apiVersions...)
}
