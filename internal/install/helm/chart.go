// Package helm loads charts and installs them as releases, through Helm's SDK.
// It leaves the user's charts, repositories and Helm settings as they are.
package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
)

// asksTheCluster finds templates whose outcome cannot be known without one.
var asksTheCluster = regexp.MustCompile(`\.Capabilities|\blookup\s`)

// Chart is a chart with its values.
type Chart struct {
	Release
	settings config.Helm
	fetcher  fetch.Fetcher
	values   map[string]any
	archives map[reference][]byte
	digest   []byte

	// CRDs are those in the folders crds, which Helm itself would never upgrade.
	CRDs []*unstructured.Unstructured
	// Preview is what the chart renders with no cluster, or nil if that fails for lack of one.
	Preview []*unstructured.Unstructured
}

// Release names an installed chart.
type Release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Load reads a component's chart, its dependencies and its values, and renders
// it for a version of Kubernetes.
func Load(ctx context.Context, fetcher fetch.Fetcher, component config.Component, kubernetes string) (*Chart, error) {
	c := newChart(fetcher, Release{Name: component.Helm.Release, Namespace: component.Namespace}, *component.Helm)
	if err := c.readValues(ctx); err != nil {
		return nil, err
	}
	loaded, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(c.values)
	needsCluster := false
	eachChart(loaded, func(part *chart.Chart) {
		needsCluster = needsCluster || part.Metadata.KubeVersion != ""
		for _, file := range part.Raw {
			_, _ = fmt.Fprintf(sum, "%q %x\n", file.Name, sha256.Sum256(file.Data))
			needsCluster = needsCluster || asksTheCluster.Match(file.Data)
		}
	})
	c.digest = sum.Sum(nil)
	if err := c.preview(ctx, loaded, kubernetes); err != nil && (!needsCluster || strings.Contains(err.Error(), "parse error")) {
		return nil, c.renderError(err)
	}
	for _, file := range loaded.CRDObjects() {
		crds, err := parseObjects(string(file.File.Data))
		if c.CRDs = append(c.CRDs, crds...); err != nil {
			return nil, input.Errorf(c.settings.Chart.At, "%s is not valid: %v", file.Filename, err)
		}
	}
	return c, nil
}

func newChart(fetcher fetch.Fetcher, name Release, settings config.Helm) *Chart {
	return &Chart{Release: name, settings: settings, fetcher: fetcher, archives: map[reference][]byte{}}
}

func (c *Chart) renderError(err error) error {
	return input.Errorf(c.settings.Chart.At, "the chart of %s does not render: %s", c.Name, strings.Join(strings.Fields(err.Error()), " "))
}

func eachChart(root *chart.Chart, visit func(*chart.Chart)) {
	visit(root)
	for _, dependency := range slices.SortedFunc(slices.Values(root.Dependencies()), func(a, b *chart.Chart) int { return cmp.Compare(a.Name(), b.Name()) }) {
		eachChart(dependency, visit)
	}
}

func (c *Chart) preview(ctx context.Context, loaded *chart.Chart, kubernetes string, apiVersions ...string) error {
	dryRun := c.dryRun()
	dryRun.KubeVersion, _ = common.ParseKubeVersion(kubernetes)
	dryRun.APIVersions = apiVersions
	rendered, err := dryRun.RunWithContext(ctx, loaded, c.values)
	if err != nil {
		return err
	}
	c.Preview, err = objectsOfRelease(rendered.(*release.Release), func(hook *release.Hook) bool {
		return !slices.Contains(hook.Events, release.HookTest)
	})
	return err
}

func (c *Chart) readValues(ctx context.Context) error {
	c.values = map[string]any{}
	for _, layer := range c.settings.Values {
		if layer.File.Name == "" {
			c.values = loader.MergeMaps(c.values, layer.Inline)
			continue
		}
		documents, err := c.fetcher.Documents(ctx, layer.File)
		if err != nil {
			return err
		}
		for _, document := range documents {
			var values map[string]any
			if !document.IsMapping() {
				return input.Errorf(document.Position(), "values must be a mapping")
			}
			if err := document.Decode(&values); err != nil {
				return err
			}
			c.values = loader.MergeMaps(c.values, values)
		}
	}
	// Through JSON, since templates expect each number of a file as a float.
	encoded, _ := json.Marshal(c.values)
	c.values = map[string]any{}
	_ = json.Unmarshal(encoded, &c.values)
	for _, setting := range c.settings.Set {
		parse := strvals.ParseInto
		if setting.Text {
			parse = strvals.ParseLiteralInto
		}
		if parse(setting.Assignment, c.values) != nil {
			return input.Errorf(setting.At, "write this as for Helm's --set, such as image.tag=v1, with no key beneath one that is not a mapping")
		}
	}
	return nil
}
