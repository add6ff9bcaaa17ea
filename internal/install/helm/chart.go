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
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/install/manifest"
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
	// kubeVersion is the constraint in Chart.yaml.
	kubeVersion string

	// ChartName is the name in Chart.yaml.
	ChartName string
	// CRDs are those in the crds folders, which Helm itself would never upgrade.
	CRDs []*unstructured.Unstructured
	// Preview is what the chart renders with no cluster, or nil if that fails for lack of one.
	Preview []*unstructured.Unstructured
}

// Release names an installed chart.
type Release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// RefTo returns the Ref of one of the release's objects.
func (r Release) RefTo(object *unstructured.Unstructured) manifest.Ref {
	return manifest.Of(object).Ref(r.Namespace)
}

// Owns reports whether an object in the cluster is marked as one of the release's.
func (r Release) Owns(live *unstructured.Unstructured) bool {
	return ReleaseNameOf(live) == r.Name && live.GetAnnotations()["meta.helm.sh/release-namespace"] == r.Namespace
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
	c.ChartName, c.kubeVersion = loaded.Name(), loaded.Metadata.KubeVersion
	if err := c.checkLimits(ctx, loaded, kubernetes, nil); err != nil {
		return nil, err
	}
	// Both are taken first, since rendering removes disabled dependencies from the chart.
	c.digest = digest(loaded, c.values)
	mayNeedCluster := dependsOnCluster(loaded)
	err = c.preview(ctx, loaded, kubernetes)
	// A template that does not parse fails on any cluster.
	if err != nil && (!mayNeedCluster || strings.Contains(err.Error(), "parse error")) {
		return nil, c.renderError(err)
	}
	for _, file := range loaded.CRDObjects() {
		crds, err := parseObjects(string(file.File.Data))
		if err != nil {
			return nil, input.Errorf(c.settings.Chart.At, "%s is not valid: %v", file.Filename, err)
		}
		c.CRDs = append(c.CRDs, crds...)
	}
	return c, nil
}

// CheckKubeVersion fails if Helm would refuse the chart on that version of Kubernetes.
func (c *Chart) CheckKubeVersion(kubernetes string) error {
	_, err := common.ParseKubeVersion(kubernetes)
	if err == nil && c.kubeVersion != "" && !chartutil.IsCompatibleRange(c.kubeVersion, kubernetes) {
		return input.Errorf(c.settings.Chart.At, "the chart of %s requires kubeVersion: %s, which is incompatible with Kubernetes %s",
			c.Name, c.kubeVersion, kubernetes)
	}
	return nil
}

// digest hashes the values, and every file of a chart and its dependencies.
func digest(loaded *chart.Chart, values map[string]any) []byte {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(values)
	eachChart(loaded, func(part *chart.Chart) {
		for _, file := range part.Raw {
			_, _ = fmt.Fprintf(sum, "%q %x\n", file.Name, sha256.Sum256(file.Data))
		}
	})
	return sum.Sum(nil)
}

func dependsOnCluster(loaded *chart.Chart) bool {
	asks := func(file *common.File) bool { return asksTheCluster.Match(file.Data) }
	depends := false
	eachChart(loaded, func(part *chart.Chart) {
		depends = depends || part.Metadata.KubeVersion != "" || slices.ContainsFunc(part.Raw, asks)
	})
	return depends
}

func newChart(fetcher fetch.Fetcher, name Release, settings config.Helm) *Chart {
	return &Chart{Release: name, settings: settings, fetcher: fetcher, archives: map[reference][]byte{}}
}

func (c *Chart) renderError(err error) error {
	return input.Errorf(c.settings.Chart.At, "the chart of %s does not render: %s", c.Name, strings.Join(strings.Fields(err.Error()), " "))
}

func eachChart(root *chart.Chart, visit func(*chart.Chart)) {
	visit(root)
	byName := func(a, b *chart.Chart) int { return cmp.Compare(a.Name(), b.Name()) }
	for _, dependency := range slices.SortedFunc(slices.Values(root.Dependencies()), byName) {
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
