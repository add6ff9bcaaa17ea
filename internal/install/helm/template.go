package helm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
)

// TemplateOptions are the arguments of `helm template`.
type TemplateOptions struct {
	config.Helm
	Namespace, NameTemplate, KubeVersion string
	APIVersions                          []string
	IncludeCRDs, SkipHooks, SkipTests    bool
	// DefaultsWin lets the chart's own values.yaml override the first of the values.
	DefaultsWin bool
}

// Template returns the objects that `helm template` prints.
func Template(ctx context.Context, fetcher fetch.Fetcher, options TemplateOptions) ([]*unstructured.Unstructured, error) {
	name := cmp.Or(options.Release, "release-name")
	if options.NameTemplate != "" {
		var err error
		if name, err = action.TemplateName(options.NameTemplate); err != nil {
			return nil, input.Errorf(options.Chart.At, "the template of the release's name is not valid: %v", err)
		}
	}
	kubeVersion, err := common.ParseKubeVersion(options.KubeVersion)
	if err != nil {
		return nil, input.Errorf(options.Chart.At, "%q is not a version of Kubernetes, such as 1.34.0", options.KubeVersion)
	}
	c := newChart(fetcher, Release{Name: name, Namespace: options.Namespace}, options.Helm)
	if options.DefaultsWin {
		if err := c.insertDefaults(ctx); err != nil {
			return nil, err
		}
	}
	if err := c.readValues(ctx); err != nil {
		return nil, err
	}
	loaded, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.checkLimits(ctx, loaded, options.KubeVersion, options.APIVersions); err != nil {
		return nil, err
	}
	dryRun := c.dryRun()
	dryRun.KubeVersion = kubeVersion
	dryRun.APIVersions = options.APIVersions
	dryRun.IncludeCRDs = options.IncludeCRDs
	rendered, err := dryRun.RunWithContext(ctx, loaded, c.values)
	if err != nil {
		return nil, c.renderError(err)
	}
	objects, err := objectsOfRelease(rendered.(*release.Release), func(hook *release.Hook) bool {
		return !options.SkipHooks && (!options.SkipTests || !slices.Contains(hook.Events, release.HookTest))
	})
	if err != nil {
		return nil, c.renderError(err)
	}
	return objects, nil
}

// insertDefaults puts the chart's own values after the first of the given ones.
func (c *Chart) insertDefaults(ctx context.Context) error {
	if err := c.readValues(ctx); err != nil {
		return err
	}
	loaded, err := c.open(ctx)
	if err != nil {
		return err
	}
	defaults := config.Values{Inline: loaded.Values}
	c.settings.Values = slices.Insert(slices.Clone(c.settings.Values), 1, defaults)
	return nil
}

// dryRun returns an install that needs no cluster.
func (r Release) dryRun() *action.Install {
	install := action.NewInstall(newConfiguration())
	install.ReleaseName = r.Name
	install.Namespace = r.Namespace
	install.DryRunStrategy = action.DryRunClient
	return install
}

func objectsOfRelease(rendered *release.Release, wanted func(*release.Hook) bool) ([]*unstructured.Unstructured, error) {
	var text strings.Builder
	text.WriteString(rendered.Manifest)
	for _, hook := range rendered.Hooks {
		if wanted(hook) {
			fmt.Fprintf(&text, "\n---\n%s", hook.Manifest)
		}
	}
	return parseObjects(text.String())
}
