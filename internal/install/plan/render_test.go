package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
)

func loadFiles(t *testing.T, files map[string]string) *config.Config {
	t.Helper()
	dir := t.TempDir()
	for file, text := range files {
		path := filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	project, err := config.Load(dir, config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return project
}

func renderFiles(t *testing.T, files map[string]string) Plan {
	t.Helper()
	plan, err := Render(t.Context(), loadFiles(t, files), fetch.Fetcher{}, Options{LinkedKubernetes: true})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestRenderFindsMistakes(t *testing.T) {
	const (
		unknownKey = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: {}}"
		numberIn   = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {pin: 4711}}"
	)
	for _, c := range []struct {
		name, yaml string
		linked     bool
		want       string
	}{
		{"an unknown key", unknownKey, true, `did you mean "data"?`},
		{"an unknown key for another cluster", unknownKey, false, ""},
		{"a null under an unknown key", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: null}", true, ""},
		{"a Secret for any cluster", numberIn, false, "put it in quotes"},
		{"a kind in the wrong group", "{apiVersion: v1, kind: Deployment, metadata: {name: a}}", true, "it is in apps/v1"},
		{"a custom kind", "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, any: 1}", true, ""},
		{"no name", "{apiVersion: v1, kind: ConfigMap}", true, `the ConfigMap needs a "metadata.name"`},
		{"no objects", "# nothing", true, `the component "app" has no objects`},
	} {
		project := loadFiles(t, map[string]string{
			"seatrial.yaml": "{apiVersion: seatrial/v1, components: [{name: app, manifests: [app.yaml]}]}", "app.yaml": c.yaml,
		})
		_, err := Render(t.Context(), project, fetch.Fetcher{}, Options{LinkedKubernetes: c.linked})
		message := fmt.Sprint(err)
		if (err == nil) != (c.want == "") || !strings.Contains(message, c.want) || strings.Contains(message, " 4711") {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestTheLastOfRepeatedObjectsCounts(t *testing.T) {
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {v: %s}}"
	a1, a2, b := fmt.Sprintf(object, "a", "one"), fmt.Sprintf(object, "a", "two"), fmt.Sprintf(object, "b", "one")
	app := component(t, "app", a1, b, b, a2)
	var warnings []string
	app.dropRepeated(func(err error) { warnings = append(warnings, err.Error()) })
	if len(app.Objects) != 2 || app.Objects[0].Text("data", "v") != "two" {
		t.Errorf("kept %v", app.Objects)
	}
	want := []string{"f.yaml:7:1: ConfigMap a is already defined at f.yaml:1:1; only the last one counts"}
	if !slices.Equal(warnings, want) {
		t.Errorf("warned %q, want %q", warnings, want)
	}
}

func TestComponentsThatShareAChartsNamespaceAllCreateIt(t *testing.T) {
	p := renderFiles(t, map[string]string{
		"seatrial.yaml": `{apiVersion: seatrial/v1, components: [
			{name: app, manifests: [app.yaml]}, {name: chart, namespace: shared, helm: {chart: chart}}]}`,
		"app.yaml":                 "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: shared}}",
		"chart/Chart.yaml":         chartYAML,
		"chart/templates/all.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: b}}",
	})
	for _, c := range p {
		if !c.Has(manifest.NamespaceRef("shared")) || len(c.After) > 0 {
			t.Errorf("%s has %v, and waits for %v", c.Name, c.Objects, c.After)
		}
	}
}

func TestCertManagerIsRequiredOfSomeComponent(t *testing.T) {
	user := component(t, "app", "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca}}")
	err := Plan{user}.RequireCertManager()
	if want := `f.yaml:1:1: cert-manager is missing: Issuer ca of the component "app" needs it`; !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	for name, provider := range map[string]Component{
		"its CRDs":  component(t, "crds", crd("cert-manager.io")),
		"a command": {Component: config.Component{Run: "true"}},
	} {
		if err := (Plan{provider, user}).RequireCertManager(); err != nil {
			t.Errorf("with %s: %v", name, err)
		}
	}
}
