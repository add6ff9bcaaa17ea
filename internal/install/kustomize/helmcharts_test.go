package kustomize

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
)

const partChart = `
-- top/charts/part/Chart.yaml --
{apiVersion: v2, name: part, version: 1.0.0}
-- top/charts/part/values.yaml --
{a: chart, b: chart}
-- top/charts/part/crds/crd.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}
-- top/charts/part/templates/all.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: "{{ .Values.namespace }}"}
data: {says: "{{ .Release.Namespace }} {{ .Values.a }} {{ .Values.b }} {{ .Capabilities.KubeVersion.Minor }}"}
---
{apiVersion: v1, kind: Pod, metadata: {name: "{{ .Release.Name }}-test", annotations: {helm.sh/hook: test}}}
{{- if .Values.hook }}
---
{apiVersion: v1, kind: Secret, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}}
{{- end }}
-- top/values.yaml --
{a: file, b: file}
-- outside.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: outside}, a: outside}
`

func unpack(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// kustomized renders the folder top, and describes its objects or the error.
func kustomized(t *testing.T, dir, restrictor string) string {
	t.Helper()
	component := config.Component{Kustomize: config.Path{Name: filepath.Join(dir, "top")}, LoadRestrictor: restrictor}
	objects, err := Render(t.Context(), fetch.Fetcher{Cache: t.TempDir(), Emit: event.Discard}, component, "v1.35.0")
	if err != nil {
		return strings.ReplaceAll(err.Error(), dir+"/", "")
	}
	var all []string
	for _, object := range objects {
		if annotations := fmt.Sprint(object.GetAnnotations()); strings.Contains(annotations, "internal.config") {
			t.Errorf("%s has the annotations %s", object, annotations)
		}
		all = append(all, strings.TrimSpace(object.String()+" "+object.Text("data", "says")))
	}
	return strings.Join(all, ", ")
}

func TestKustomizationsWithCharts(t *testing.T) {
	const chart = "helmCharts: [{name: part, releaseName: r, %s}]"
	with := func(keys string) string { return fmt.Sprintf(chart, keys) }
	for _, c := range []struct{ kustomization, restrictor, want string }{
		{kustomization: "namePrefix: my-\nhelmCharts: [{name: part}]", want: "ConfigMap my-release-name default chart chart 35"},
		{kustomization: "namespace: ns\n" + with(""), want: "ConfigMap ns/r ns chart chart 35"},
		{kustomization: "namespace: ns\n" + with("valuesInline: {namespace: own}"), want: "ConfigMap own/r ns chart chart 35"},
		{kustomization: with("namespace: own, kubeVersion: '1.30'"), want: "ConfigMap r own chart chart 30"},
		{kustomization: with("valuesFile: values.yaml, valuesInline: {b: inline}"), want: "ConfigMap r default file inline 35"},
		{kustomization: with("valuesInline: {b: inline}, valuesMerge: merge"), want: "ConfigMap r default chart chart 35"},
		{
			kustomization: with("valuesFile: values.yaml, valuesInline: {b: inline}, valuesMerge: replace"),
			want:          "ConfigMap r default chart inline 35",
		},
		{kustomization: with("additionalValuesFiles: [values.yaml], valuesInline: {b: inline}"), want: "ConfigMap r default file file 35"},
		{
			kustomization: with("includeCRDs: true, valuesInline: {hook: true}"),
			want:          "CustomResourceDefinition crd, ConfigMap r default chart chart 35, Secret hook",
		},
		{kustomization: with("skipHooks: true, valuesInline: {hook: true}"), want: "ConfigMap r default chart chart 35"},
		{kustomization: "helmChartInflationGenerator: [{chartName: part, releaseName: old}]", want: "ConfigMap old default chart chart 35"},
		{
			kustomization: `generators: ["{apiVersion: builtin, kind: HelmChartInflationGenerator, name: part, releaseName: g}"]`,
			want:          "ConfigMap g default chart chart 35",
		},
		{kustomization: with("valuesFile: ../outside.yaml"), restrictor: config.LoadAnywhere, want: "ConfigMap r default outside chart 35"},
		{kustomization: "resources: [../outside.yaml]", restrictor: config.LoadAnywhere, want: "ConfigMap outside"},
		{
			kustomization: "resources: [../outside.yaml]",
			want: "the kustomization in top reads outside.yaml, which is outside its folder; " +
				`to allow that, add "loadRestrictor: none"`,
		},
		{
			kustomization: with("valuesFile: ../outside.yaml"),
			want: "top/kustomization.yaml:1:14: the kustomization in top reads outside.yaml, which is outside its folder; " +
				`to allow that, add "loadRestrictor: none"`,
		},
		{
			kustomization: "helmCharts: [{name: prat}]",
			want:          `top/kustomization.yaml:1:14: there is no chart in top/charts/prat; put it there, or name its "repo"`,
		},
		{
			kustomization: with("valuesMerge: both"),
			want:          `top/kustomization.yaml:1:14: "valuesMerge" must be override, merge or replace, not "both"`,
		},
	} {
		dir := unpack(t, partChart+"-- top/kustomization.yaml --\n"+c.kustomization)
		if got := kustomized(t, dir, c.restrictor); got != c.want {
			t.Errorf("%s\ngives %s\nwant  %s", c.kustomization, got, c.want)
		}
	}
}

func TestChartsTakeTheNamespaceOfTheirOverlay(t *testing.T) {
	dir := unpack(t, partChart+`
-- top/kustomization.yaml --
resources: [../a, ../base, ../b]
-- a/kustomization.yaml --
{namespace: a, resources: [../base]}
-- b/kustomization.yaml --
{namespace: b, resources: [../base]}
-- base/kustomization.yaml --
helmGlobals: {chartHome: ../top/charts}
helmCharts: [{name: part, releaseName: r}]
`)
	const want = "ConfigMap a/r a chart chart 35, ConfigMap r default chart chart 35, ConfigMap b/r b chart chart 35"
	if got := kustomized(t, dir, config.LoadAnywhere); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestChartsOfARepositoryAreNotUnpackedIntoTheKustomization(t *testing.T) {
	const index = "{apiVersion: v1, entries: {part: [{name: part, version: 1.0.0, urls: [part-1.0.0.tgz]}]}}"
	repository := unpack(t, partChart+"-- index.yaml --\n"+index)
	loaded, err := loader.Load(filepath.Join(repository, "top/charts/part"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := chartutil.Save(loaded, repository); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(repository)))
	defer server.Close()
	kustomization := fmt.Sprintf("helmCharts: [{name: part, releaseName: r, version: 1.0.0, repo: %q}]", server.URL)
	dir := unpack(t, "-- top/kustomization.yaml --\n"+kustomization)
	if got := kustomized(t, dir, ""); got != "ConfigMap r default chart chart 35" {
		t.Error(got)
	}
	if files, _ := fs.Glob(os.DirFS(dir), "top/*"); len(files) != 1 {
		t.Errorf("the folder now has %v", files)
	}
}
