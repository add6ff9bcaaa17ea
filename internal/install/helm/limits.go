package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartarchive "helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Helm expands aliases with no bound on their text, so each file is checked against input's limits before Helm parses it.

// largeTemplate is the least size at which a template can have too many values written out in it.
const largeTemplate = 2_000_000

// parsedOnLoad are the files that Helm parses as it loads a chart.
var parsedOnLoad = []string{"Chart.yaml", "Chart.lock", "values.yaml", "requirements.yaml", "requirements.lock"}

// checkChartAt checks a chart's folder or archive, and its subcharts. It leaves what cannot be read for Helm to report.
func checkChartAt(location string) error {
	if data := readRegularFile(location); data != nil {
		return checkArchive(location, data)
	}
	if readRegularFile(filepath.Join(location, "Chart.yaml")) == nil {
		return nil
	}
	for _, name := range parsedOnLoad {
		file := filepath.Join(location, name)
		if err := (input.Reader{}).CheckLimits(file, readRegularFile(file)); err != nil {
			return err
		}
	}
	subcharts, _ := os.ReadDir(filepath.Join(location, "charts"))
	for _, subchart := range subcharts {
		if err := checkChartAt(filepath.Join(location, "charts", subchart.Name())); err != nil {
			return err
		}
	}
	return nil
}

// readRegularFile returns nil for anything else, such as a pipe, which would block.
func readRegularFile(file string) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > chartarchive.MaxDecompressedChartSize {
		return nil
	}
	data, _ := os.ReadFile(file)
	return data
}

func checkArchive(name string, data []byte) error {
	files, _ := chartarchive.LoadArchiveFiles(bytes.NewReader(data))
	for _, file := range files {
		var err error
		switch shown := path.Join(name, file.Name); {
		case path.Ext(file.Name) == ".tgz":
			err = checkArchive(shown, file.Data)
		case slices.Contains(parsedOnLoad, path.Base(file.Name)):
			err = input.Reader{}.CheckLimits(shown, file.Data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkLimits checks a loaded chart's CRDs and data files, and what its templates render to.
func (c *Chart) checkLimits(ctx context.Context, loaded *chart.Chart, kubernetes string, apiVersions []string) error {
	files := map[string]string{}
	eachChart(loaded, func(part *chart.Chart) {
		for _, file := range part.Files {
			if slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file.Name)) {
				files[path.Join(part.ChartFullPath(), file.Name)] = string(file.Data)
			}
		}
	})
	if err := checkFiles(files); err != nil {
		return c.renderError(err)
	}
	// Helm parses what it renders at once, so this takes a rendering of its own, which few charts need.
	if !c.mayExceedLimits(loaded) {
		return nil
	}
	rendered, _ := c.renderText(ctx, kubernetes, apiVersions) // Helm's own rendering reports what fails.
	if err := checkFiles(rendered); err != nil {
		return c.renderError(err)
	}
	return nil
}

func (c *Chart) mayExceedLimits(loaded *chart.Chart) bool {
	var values bytes.Buffer
	encoder := json.NewEncoder(&values)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(c.values) // They were read from JSON.
	may := input.MayHaveAnchors(values.Bytes())
	eachChart(loaded, func(part *chart.Chart) {
		may = may || slices.ContainsFunc(part.Raw, func(file *common.File) bool {
			isText := path.Ext(file.Name) != ".tgz" && path.Ext(file.Name) != ".md"
			return isText && (len(file.Data) >= largeTemplate || input.MayHaveAnchors(file.Data))
		})
	})
	return may
}

// renderText returns the text of each template, as a dry run renders it.
func (c *Chart) renderText(ctx context.Context, kubernetes string, apiVersions []string) (map[string]string, error) {
	loaded, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(loaded, c.values); err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, apiVersions)
	if version, err := common.ParseKubeVersion(kubernetes); err == nil {
		capabilities.KubeVersion = *version
	}
	options := common.ReleaseOptions{Name: c.Name, Namespace: c.Namespace, Revision: 1, IsInstall: true}
	const skipSchema = true
	values, err := util.ToRenderValuesWithSchemaValidation(loaded, c.values, options, capabilities, skipSchema)
	if err != nil {
		return nil, err
	}
	return engine.Engine{}.RenderWithContext(ctx, loaded, values)
}

// checkFiles takes the text of files by their names in a chart.
func checkFiles(files map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		if err := (input.Reader{}).CheckLimits(name, []byte(files[name])); err != nil {
			return err
		}
	}
	return nil
}
