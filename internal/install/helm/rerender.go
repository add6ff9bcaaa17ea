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

// rerenderer gives the next post-renderer the objects as the templates wrote them. Helm passes
// them through a YAML library first, which separates aliases from their anchors, drops annotations
// that are an alias, and adds lines to folded text. So the templates are rendered once more.
type rerenderer struct {
	ctx           context.Context
	configuration *action.Configuration
	// chart is the one that Helm is installing, from which it has removed disabled dependencies by then.
	chart   *chart.Chart
	values  map[string]any
	release common.ReleaseOptions
	next    postrenderer.PostRenderer
}

func (c *Chart) newRerenderer(
	ctx context.Context, configuration *action.Configuration, loaded *chart.Chart, next postrenderer.PostRenderer,
) (postrenderer.PostRenderer, error) {
	options := common.ReleaseOptions{Name: c.Name, Namespace: c.Namespace, Revision: 1, IsInstall: true}
	deployed, err := c.wasDeployed(configuration)
	if err != nil {
		return nil, err
	}
	if deployed {
		last, err := c.last(configuration)
		if err != nil {
			return nil, err
		}
		options = common.ReleaseOptions{Name: c.Name, Namespace: c.Namespace, Revision: last.Version + 1, IsUpgrade: true}
	}
	return &rerenderer{ctx: ctx, configuration: configuration, chart: loaded, values: c.values, release: options, next: next}, nil
}

func (r *rerenderer) Run(*bytes.Buffer) (*bytes.Buffer, error) {
	files, err := r.render()
	if err != nil {
		return nil, err
	}
	if err := checkFiles(files); err != nil {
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
	return r.next.Run(&manifests)
}

func (r *rerenderer) render() (map[string]string, error) {
	const alreadyValidated = true
	values, err := util.ToRenderValuesWithSchemaValidation(r.chart, r.values, r.release, r.configuration.Capabilities, alreadyValidated)
	if err != nil {
		return nil, err
	}
	config, err := r.configuration.RESTClientGetter.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	return engine.New(config).RenderWithContext(r.ctx, r.chart, values)
}
