package helm

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
)

// loadChart loads a chart that has these files besides Chart.yaml.
func loadChart(t *testing.T, settings config.Helm, files map[string]string) (*Chart, error) {
	t.Helper()
	files["Chart.yaml"] = "{apiVersion: v2, name: chart, version: 1.0.0}"
	settings.Chart = config.Path{Name: writeFiles(t, files)}
	settings.Release = "test"
	return Load(t.Context(), fetch.Fetcher{Emit: event.Discard}, config.Component{Namespace: "default", Helm: &settings}, "v1.34.0")
}

func TestLaterValuesWin(t *testing.T) {
	dir := writeFiles(t, map[string]string{"v.yaml": "{a: file, m: {b: 1}}"})
	file := config.Values{File: config.Path{Name: filepath.Join(dir, "v.yaml")}}
	inline := config.Values{Inline: map[string]any{"a": "inline", "m": map[string]any{"c": int64(2)}}}
	for _, c := range []struct {
		settings config.Helm
		want     string
	}{
		{config.Helm{}, "chart string map[b:0]"},
		{config.Helm{Values: []config.Values{file, inline}}, "inline string map[b:1 c:2]"},
		{config.Helm{Values: []config.Values{inline, file}}, "file string map[b:1 c:2]"},
		{config.Helm{Values: []config.Values{{Inline: map[string]any{"a": int64(1)}}}}, "1 float64 map[b:0]"},
		{config.Helm{Values: []config.Values{file}, Set: []config.Setting{{Assignment: "a=1"}}}, "1 int64 map[b:1]"},
		{config.Helm{Set: []config.Setting{{Assignment: "a=1,2", Text: true}}}, "1,2 string map[b:0]"},
	} {
		loaded, err := loadChart(t, c.settings, map[string]string{
			"values.yaml":      "{a: chart, m: {b: 0}}",
			"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nsays: {{ .Values.a }} {{ typeOf .Values.a }} {{ .Values.m }}",
		})
		check(t, err)
		if got := loaded.Preview[0].Object["says"]; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestOnlyAChartThatAsksTheClusterMayFailWithoutOne(t *testing.T) {
	const lookUp = `{{ lookup "v1" "Secret" "a" "b" }}`
	for template, want := range map[string]string{
		`{{ fail "broken" }}`:          "broken",
		lookUp + `{{ fail "broken" }}`: "",
		lookUp + `{{ if }}`:            "parse error",
	} {
		_, err := loadChart(t, config.Helm{}, map[string]string{"templates/a.yaml": template})
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", template, err, want)
		}
	}
}

func TestThePreviewHasHooksButNoTestsOrCRDs(t *testing.T) {
	const test = "---\n{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}\n"
	loaded, err := loadChart(t, config.Helm{}, map[string]string{
		"templates/a.yaml": preHook + pod + test,
		"crds/a.yaml":      "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}",
	})
	check(t, err)
	got := fmt.Sprint(manifest.Wrap(loaded.Preview, input.Position{}), manifest.Wrap(loaded.CRDs, input.Position{}))
	if want := "[Pod pod Secret pre] [CustomResourceDefinition crd]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAReleaseIsUpToDateWithTheSameFilesValuesAndImages(t *testing.T) {
	load := func(template, set string) *Chart {
		loaded, err := loadChart(t, config.Helm{Set: []config.Setting{{Assignment: set}}}, map[string]string{"templates/a.yaml": template})
		check(t, err)
		return loaded
	}
	installed := &Installed{inputs: load(pod, "a=1").inputs("build")}
	for _, c := range []struct {
		template, set, images string
		want                  bool
	}{
		{pod, "a=1", "build", true},
		{pod + thing, "a=1", "build", false},
		{pod, "a=2", "build", false},
		{pod, "a=1", "rebuilt", false},
	} {
		if got := load(c.template, c.set).IsUpToDate(installed, c.images); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
