package kustomize

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
)

// remoteBase stands for the folder of any base that kustomize has yet to clone.
const remoteBase = ""

// chartInflater renders the charts of kustomizations with the linked Helm. Kustomize
// would run a helm program, and unpack downloads into the user's folder.
type chartInflater struct {
	// ctx is kept because kustomize calls its file system without one.
	ctx          context.Context
	fetcher      fetch.Fetcher
	kubernetes   string
	restrictions types.LoadRestrictions
	// inherited has, for each folder, the namespaces of the kustomizations that are about to read it.
	inherited map[string][]string
	// used is set once a chart has been rendered.
	used bool
}

// kustomizedChart is an item of helmCharts, or a HelmChartInflationGenerator.
type kustomizedChart struct {
	Kind string `json:"kind"`
	types.HelmGlobals
	types.HelmChart
	at input.Position
}

// inflate takes the charts out of a kustomization, and returns a manifest for each.
func (c *chartInflater) inflate(dir string, written input.Node, k *types.Kustomization) ([][]byte, error) {
	k.FixKustomization()
	namespace := c.passNamespaceDown(dir, k)
	var charts []kustomizedChart
	list, _ := written.Get("helmCharts")
	for i, settings := range k.HelmCharts {
		chart := kustomizedChart{HelmChart: settings, at: written.Position()}
		chart.Namespace = cmp.Or(chart.Namespace, namespace)
		if k.HelmGlobals != nil {
			chart.HelmGlobals = *k.HelmGlobals
		}
		if items := list.Items(); i < len(items) {
			chart.at = items[i].Position()
		}
		charts = append(charts, chart)
	}
	k.HelmCharts = nil
	k.Generators = slices.DeleteFunc(k.Generators, func(generator string) bool {
		found := chartGenerators(dir, generator, written.Position())
		charts = append(charts, found...)
		return len(found) > 0
	})
	var manifests [][]byte
	for _, chart := range charts {
		manifest, err := c.render(dir, chart)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, manifest)
		c.used = true
	}
	return manifests, nil
}

// passNamespaceDown returns the namespace of a kustomization or else of the nearest one above it,
// which its charts get by default. Kustomize reads depth first, so the newest entry is the right one.
func (c *chartInflater) passNamespaceDown(dir string, k *types.Kustomization) string {
	key := dir
	if len(c.inherited[key]) == 0 {
		key = remoteBase
	}
	namespace := k.Namespace
	if above := c.inherited[key]; len(above) > 0 {
		namespace = cmp.Or(namespace, above[len(above)-1])
		c.inherited[key] = above[:len(above)-1]
	}
	for _, entry := range slices.Concat(k.Resources, k.Components) {
		child, err := filepath.EvalSymlinks(filepath.Join(dir, entry))
		if err != nil {
			child = remoteBase
		}
		c.inherited[child] = append(c.inherited[child], namespace)
	}
	return namespace
}

// chartGenerators takes an entry of "generators", which is a file's name or YAML. It returns
// the entry's charts, or nil if it has anything else.
func chartGenerators(dir, generator string, at input.Position) []kustomizedChart {
	documents, err := input.ReadYAML(filepath.Join(dir, generator))
	isInline := err != nil
	if isInline {
		if documents, err = input.ParseYAML(at.File, []byte(generator)); err != nil {
			return nil
		}
	}
	var charts []kustomizedChart
	for _, document := range documents {
		chart := kustomizedChart{at: at}
		if !isInline {
			chart.at = document.Position()
		}
		text, err := document.Value()
		if err != nil || convert(text, &chart) != nil || chart.Kind != "HelmChartInflationGenerator" {
			return nil
		}
		charts = append(charts, chart)
	}
	return charts
}

func convert(value, into any) error {
	encoded, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(encoded, into)
}

func (c *chartInflater) render(dir string, chart kustomizedChart) ([]byte, error) {
	options := helm.TemplateOptions{
		Namespace:    cmp.Or(chart.Namespace, "default"),
		NameTemplate: chart.NameTemplate,
		KubeVersion:  cmp.Or(chart.KubeVersion, c.kubernetes),
		APIVersions:  chart.ApiVersions,
		IncludeCRDs:  chart.IncludeCRDs,
		SkipHooks:    chart.SkipHooks,
		SkipTests:    chart.SkipTests,
		DefaultsWin:  chart.ValuesMerge == "merge" && chart.ValuesFile == "",
	}
	var err error
	if options.Helm, err = c.locate(dir, chart); err != nil {
		return nil, err
	}
	options.Release = chart.ReleaseName
	if options.Values, err = c.values(dir, chart); err != nil {
		return nil, err
	}
	objects, err := helm.Template(c.ctx, c.fetcher, options)
	if err != nil {
		return nil, err
	}
	var manifest []byte
	for _, object := range objects {
		// Kustomize leaves the namespace of an object with this mark as the chart set it.
		if object.GetNamespace() != "" {
			helm.SetAnnotation(object, konfig.HelmGeneratedAnnotation, "true")
		}
		encoded, err := yaml.Marshal(object.Object)
		if err != nil {
			return nil, err
		}
		manifest = append(append(manifest, "---\n"...), encoded...)
	}
	return manifest, nil
}

// locate prefers a chart that is in the chart home to its repository, as kustomize does.
func (c *chartInflater) locate(dir string, chart kustomizedChart) (config.Helm, error) {
	if chart.Name == "" {
		return config.Helm{}, input.Errorf(chart.at, `the chart needs a "name"`)
	}
	home := cmp.Or(chart.ChartHome, types.HelmDefaultHome)
	if chart.Repo != "" && chart.Version != "" {
		home = filepath.Join(home, chart.Name+"-"+chart.Version)
	}
	folder := pathFrom(dir, filepath.Join(home, chart.Name))
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		return config.Helm{Chart: config.Path{Name: folder, At: chart.at}}, nil
	}
	if chart.Repo == "" {
		return config.Helm{}, input.Errorf(chart.at, `there is no chart in %s; put it there, or name its "repo"`, input.Display(folder))
	}
	remote := config.Helm{Chart: config.Path{Name: chart.Name, At: chart.at}, Repo: chart.Repo, Version: chart.Version}
	if chart.Devel && chart.Version == "" {
		remote.Version = ">0.0.0-0"
	}
	return remote, nil
}

// values returns a chart's layers of values, of which later ones win.
func (c *chartInflater) values(dir string, chart kustomizedChart) ([]config.Values, error) {
	var files []config.Values
	for _, name := range slices.Concat([]string{chart.ValuesFile}, chart.AdditionalValuesFiles) {
		file, err := c.valuesFile(dir, name, chart.at)
		if err != nil {
			return nil, err
		}
		files = append(files, config.Values{File: config.Path{Name: file, At: chart.at}})
	}
	inline := config.Values{Inline: chart.ValuesInline}
	switch chart.ValuesMerge {
	case "", "override":
		return slices.Insert(files, 1, inline), nil
	case "merge":
		return slices.Insert(files, 0, inline), nil
	case "replace":
		if len(chart.ValuesInline) > 0 {
			files[0] = inline
		}
		return files, nil
	}
	return nil, input.Errorf(chart.at, `"valuesMerge" must be override, merge or replace, not %q`, chart.ValuesMerge)
}

func (c *chartInflater) valuesFile(dir, name string, at input.Position) (string, error) {
	if name == "" || input.IsURL(name) {
		return name, nil
	}
	file, err := filepath.EvalSymlinks(pathFrom(dir, name))
	if err != nil {
		return "", input.Errorf(at, "%q does not exist%s", name, input.SuggestPath(dir, pathFrom(dir, name)))
	}
	if c.restrictions == types.LoadRestrictionsNone {
		return file, nil
	}
	if relative, err := filepath.Rel(dir, file); err != nil || !filepath.IsLocal(relative) {
		return "", outsideRootError(at, file, dir)
	}
	return file, nil
}

func pathFrom(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
