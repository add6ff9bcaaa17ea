package helm

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/postrenderer"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// verbatimRenderer gives the next post-renderer the objects as the templates wrote them. Helm passes
// them through a YAML library first, which separates aliases from their anchors, drops annotations
// that are an alias, and adds lines to folded text. So the templates are rendered once more.
type verbatimRenderer struct {
	ctx           context.Context
	configuration *action.Configuration
	// chart is the one that Helm is installing, from which it has removed disabled dependencies by then.
	chart   *chart.Chart
	values  map[string]any
	release common.ReleaseOptions
	next    postrenderer.PostRenderer
}

func (c *Chart) verbatim(
	ctx context.Context, configuration *action.Configuration, loaded *chart.Chart, next postrenderer.PostRenderer,
) (postrenderer.PostRenderer, error) {
	options := common.ReleaseOptions{Name: c.Name, Namespace: c.Namespace, Revision: 1, IsInstall: true}
	if _, neverDeployed := configuration.Releases.Deployed(c.Name); neverDeployed == nil {
		last, err := c.last(configuration)
		if err != nil {
			return nil, err
		}
		options.Revision, options.IsInstall, options.IsUpgrade = last.Version+1, false, true
	}
	return &verbatimRenderer{ctx: ctx, configuration: configuration, chart: loaded, values: c.values, release: options, next: next}, nil
}

func (v *verbatimRenderer) Run(*bytes.Buffer) (*bytes.Buffer, error) {
	files, err := v.render()
	if err != nil {
		return nil, err
	}
	var manifests bytes.Buffer
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(file, "NOTES.txt") {
			continue
		}
		documents := releaseutil.SplitManifests(files[file])
		for i := range len(documents) {
			objects, err := parseObjects(documents[fmt.Sprintf("manifest-%d", i)])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			for _, object := range objects {
				SetAnnotation(object, filenameAnnotation, file)
			}
			manifests.WriteString(formatObjects(objects))
		}
	}
	return v.next.Run(&manifests)
}

func (v *verbatimRenderer) render() (map[string]string, error) {
	const alreadyValidated = true
	values, err := util.ToRenderValuesWithSchemaValidation(v.chart, v.values, v.release, v.configuration.Capabilities, alreadyValidated)
	if err != nil {
		return nil, err
	}
	config, err := v.configuration.RESTClientGetter.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	return engine.New(config).RenderWithContext(v.ctx, v.chart, values)
}
