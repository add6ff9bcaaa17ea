package helm

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helmregistry "helm.sh/helm/v4/pkg/registry"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for file, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
	}
	return dir
}

// archive packages the chart "part", whose one object is named after the chart and its version.
func archive(t *testing.T, version string) []byte {
	t.Helper()
	loaded, err := loader.Load(writeFiles(t, map[string]string{
		"Chart.yaml":       "{apiVersion: v2, name: part, version: " + version + "}",
		"values.yaml":      "enabled: true",
		"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Chart.Name }}-{{ .Chart.Version }} }",
	}))
	check(t, err)
	file, err := chartutil.Save(loaded, t.TempDir())
	check(t, err)
	data, err := os.ReadFile(file)
	check(t, err)
	return data
}

// repository serves "part" at 1.0.0 and 2.0.0. entry returns the fields that locate a version.
func repository(t *testing.T, allow func(*http.Request) bool, entry func(server, file string) string) *httptest.Server {
	t.Helper()
	archives := map[string][]byte{"/1.0.0.tgz": archive(t, "1.0.0"), "/2.0.0.tgz": archive(t, "2.0.0")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !allow(r):
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/index.yaml":
			_, _ = io.WriteString(w, "apiVersion: v1\nentries:\n  part:\n")
			for _, version := range []string{"1.0.0", "2.0.0"} {
				_, _ = fmt.Fprintf(w, "  - {name: part, version: %s, %s}\n", version, entry("http://"+r.Host, version+".tgz"))
			}
		default:
			_, _ = w.Write(archives[r.URL.Path])
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func anyone(*http.Request) bool { return true }

func relative(_, file string) string { return "urls: [" + file + "]" }

// rendered returns the names of a chart's objects, and the warnings.
func rendered(t *testing.T, settings config.Helm) (names, warnings string) {
	t.Helper()
	fetcher := fetch.Fetcher{Cache: t.TempDir(), Emit: func(e event.Event) { warnings += fmt.Sprint(e) }}
	settings.Release = "test"
	loaded, err := Load(t.Context(), fetcher, config.Component{Namespace: "default", Helm: &settings}, "v1.34.0")
	check(t, err)
	var all []string
	for _, object := range loaded.Preview {
		all = append(all, object.GetName())
	}
	slices.Sort(all)
	return strings.Join(all, " "), warnings
}

func TestOnlyEnabledDependenciesAreFetched(t *testing.T) {
	open := repository(t, anyone, relative)
	closed := repository(t, func(*http.Request) bool { return false }, relative)
	for _, c := range []struct{ name, dependencies, values, set, want string }{
		{name: "off by a condition", dependencies: "{CLOSED, condition: part.enabled}", values: "part: {enabled: false}"},
		{
			name: "off by the user", dependencies: "{CLOSED, condition: part.enabled}",
			values: "part: {enabled: true}", set: "part.enabled=false",
		},
		{name: "off by a tag", dependencies: "{CLOSED, tags: [extra]}", values: "tags: {extra: false}"},
		{name: "off with no address", dependencies: `{name: part, repository: "@stable", condition: extra}`, values: "extra: false"},
		{
			name: "off in a local chart", dependencies: `{name: mid, version: 1.0.0, repository: "file://../mid"}`,
			values: "mid: {extra: false}",
		},
		{
			name: "beneath a local chart that is off", dependencies: `{name: mid, repository: "file://../mid", condition: x}`,
			values: "x: false",
		},
		{name: "on by the user", dependencies: "{OPEN, version: ^1, condition: x}", values: "x: false", set: "x=true", want: "part-1.0.0"},
		{name: "a condition that nothing sets", dependencies: "{OPEN, version: ^1, condition: x}", want: "part-1.0.0"},
		{
			name: "its own values outweigh a tag", dependencies: "{OPEN, version: ^1, condition: part.enabled, tags: [extra]}",
			values: "tags: {extra: false}", want: "part-1.0.0",
		},
		{
			name: "one alias is off", dependencies: "{OPEN, version: ^1, alias: a, condition: a.enabled}, {OPEN, version: ^1, alias: b}",
			values: "a: {enabled: false}", want: "b-1.0.0",
		},
		{
			name: "aliases at two versions", dependencies: "{OPEN, version: ^1, alias: a}, {OPEN, version: ^2, alias: b}",
			want: "a-1.0.0 b-2.0.0",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			expand := strings.NewReplacer(
				"OPEN", fmt.Sprintf("name: part, repository: %q", open.URL),
				"CLOSED", fmt.Sprintf("name: part, version: 1.0.0, repository: %q", closed.URL)).Replace
			dir := writeFiles(t, map[string]string{
				"top/Chart.yaml":  expand("{apiVersion: v2, name: top, version: 1.0.0, dependencies: [" + c.dependencies + "]}"),
				"top/values.yaml": c.values,
				"mid/Chart.yaml":  expand("{apiVersion: v2, name: mid, version: 1.0.0, dependencies: [{CLOSED, condition: extra}]}"),
			})
			settings := config.Helm{Chart: config.Path{Name: filepath.Join(dir, "top")}, Set: []config.Setting{{Assignment: c.set}}}
			if got, _ := rendered(t, settings); got != c.want {
				t.Errorf("rendered %q, want %q", got, c.want)
			}
		})
	}
}

func TestLoginGoesToTheRepositoryAlone(t *testing.T) {
	loggedIn := func(r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		return user == "me" && password == "secret"
	}
	other := repository(t, func(r *http.Request) bool { return !loggedIn(r) }, relative)
	for name, entry := range map[string]func(server, file string) string{
		"relative":       relative,
		"absolute":       func(server, file string) string { return fmt.Sprintf("urls: [%q]", server+"/"+file) },
		"another server": func(_, file string) string { return fmt.Sprintf("urls: [%q]", other.URL+"/"+file) },
	} {
		t.Run(name, func(t *testing.T) {
			address := strings.Replace(repository(t, loggedIn, entry).URL, "://", "://me:secret@", 1)
			if got, _ := rendered(t, config.Helm{Repo: address, Chart: config.Path{Name: "part"}}); got != "part-2.0.0" {
				t.Errorf("rendered %q", got)
			}
		})
	}
}

func TestRepositoryKeepsItsQuery(t *testing.T) {
	server := repository(t, func(r *http.Request) bool { return r.URL.RawQuery == "token=1" }, relative)
	if got, _ := rendered(t, config.Helm{Repo: server.URL + "?token=1", Chart: config.Path{Name: "part"}}); got != "part-2.0.0" {
		t.Errorf("rendered %q", got)
	}
}

func TestStaleDigestIsAWarning(t *testing.T) {
	server := repository(t, anyone, func(_, file string) string { return relative("", file) + ", digest: " + strings.Repeat("ab", 32) })
	got, warnings := rendered(t, config.Helm{Repo: server.URL, Chart: config.Path{Name: "part"}})
	if got != "part-2.0.0" || !strings.Contains(warnings, "does not have the digest") {
		t.Errorf("rendered %q with the warnings %q", got, warnings)
	}
}

func TestOnlyWholeVersionsAreChosenAmongTags(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	address := strings.TrimPrefix(server.URL, "http://") + "/charts/part"
	tags := map[string]string{"1.0.0": "1.0.0", "1.1.0_b": "1.1.0+b", "2.0.0-rc.1": "2.0.0-rc.1", "20240101": "0.0.1", "3": "0.0.3"}
	for tag, version := range tags {
		artifact, err := mutate.AppendLayers(empty.Image, static.NewLayer(archive(t, version), helmregistry.ChartLayerMediaType))
		check(t, err)
		where, err := name.NewTag(address + ":" + tag)
		check(t, err)
		check(t, remote.Write(where, artifact))
	}
	chosen := map[string]string{"": "1.1.0+b", ">=1": "1.1.0+b", "~1.0": "1.0.0", ">=2.0.0-0": "2.0.0-rc.1", "3": "0.0.3"}
	for version, want := range chosen {
		if got, _ := rendered(t, config.Helm{Chart: config.Path{Name: ociScheme + address}, Version: version}); got != "part-"+want {
			t.Errorf("the version %q gives %s, want %s", version, got, want)
		}
	}
}
