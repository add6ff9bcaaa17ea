package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

const header = "apiVersion: seatrial/v1\n"

type failer interface{ Fatal(...any) }

func load(t failer, text string) (*config.Config, error) {
	if err := os.WriteFile(config.FileName, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return config.Load(".", config.Options{})
}

func TestAFolderWithNoFileGetsABareCluster(t *testing.T) {
	got, err := config.Load(t.TempDir(), config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !got.Cluster.Equal(config.Cluster{Provider: config.Embedded, Nodes: 1}) || len(got.Tests) != 1 || got.Tests[0].Chainsaw != got.Dir {
		t.Errorf("got %+v", got)
	}
}

func TestAMisnamedFileIsNotIgnored(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("Seatrail.yaml", []byte(header), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := config.Load(".", config.Options{}); err == nil || !strings.Contains(err.Error(), "rename it to seatrial.yaml") {
		t.Errorf("got %v", err)
	}
}

func TestValuesAndPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	got, err := load(t, header+`
prepare: make manifests
images:
  - {name: a, go: cmd/a, tags: "x,y", env: {CGO_ENABLED: 0}}
  - {name: b, go: example.com/b/cmd, tags: [z], env: [A=b=c]}
tests:
  - chainsaw: ./e2e/
  - run: "true"
`)
	if err != nil {
		t.Fatal(err)
	}
	a, b := got.Images[0], got.Images[1]
	if a.Go != filepath.Join(got.Dir, "cmd/a") || !slices.Equal(a.Tags, []string{"x", "y"}) || a.Env["CGO_ENABLED"] != "0" {
		t.Errorf("image a is %+v", a)
	}
	if b.Go != "example.com/b/cmd" || !slices.Equal(b.Tags, []string{"z"}) || b.Env["A"] != "b=c" {
		t.Errorf("image b is %+v", b)
	}
	if got.Prepare[0].Script != "make manifests" || got.Tests[0].Name != "e2e" || got.Tests[1].Name != "true" {
		t.Errorf("got %+v", got)
	}
}

func TestEnforcementIsOnUnlessTurnedOff(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, want := range map[string]config.Cluster{
		"{}":                                  {},
		"{enforce: {}}":                       {},
		"{enforce: {cpuLimits: false}}":       {NoCPULimits: true},
		"{enforce: {networkPolicies: false}}": {NoNetworkPolicies: true},
	} {
		want.Provider, want.Nodes = config.Embedded, 1
		got, err := load(t, header+"cluster: "+text)
		if err != nil || !got.Cluster.Equal(want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestMistakesNameThePlaceAndTheFix(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, want := range map[string]string{
		"":                                                   `:1: the file is empty`,
		"images: []":                                         `:1:1: "apiVersion" is missing`,
		"apiVersion: v1":                                     `:1:13: "apiVersion" must be seatrial/v1`,
		header + "component: []":                             `:2:1: unknown key "component"; did you mean "components"?`,
		header + "---\na: b":                                 `:3:1: the file must hold one document`,
		header + "cluster: {nodes: two}":                     `:2:18: "nodes" must be a whole number`,
		header + "cluster: {nodes: 0}":                       `:2:18: "nodes" must be from 1 to 32`,
		header + "cluster: {provider: embedde}":              `did you mean "embedded"?`,
		header + "cluster: {provider: [kind]}":               `:2:21: "provider" must be text`,
		header + "cluster: {version: {v: 1}}":                `:2:20: "version" must be text`,
		header + "images: [{name: a}]":                       `:2:10: the image needs one of go, dir`,
		header + "images: [{name: A b, go: .}]":              `is not an image name`,
		header + "images: [{name: a, go: ., dir: .}]":        `has both "go" and "dir"`,
		header + "images: [{name: a, dir: ., ldflags: -s}]":  `"ldflags" goes only with "go"`,
		header + "images: [{name: a, go: ., path: manager}]": `absolute path`,

		header + "tests: [{run: a, shell: bash -eo pipefail}]": `:2:25: "shell" lacks -c, so bash would take the command for a file's name`,
		header + "tests: [{run: a, shell: 'bash -e {0}'}]":     `"shell" lacks -c`,
		header + "tests: [{run: a, shell: ''}]":                `"shell" is empty`,
		header + "tests: [{run: a, shell: a | sh -c}]":         `"shell" must be a program and its options`,
		header + "tests: [{run: a, shell: $SHELL -c}]":         `"shell" must be a program and its options`,
		header + "tests: [{chainsaw: ., shell: bash -c}]":      `"shell" goes only with "run"`,

		header + "images: [{name: a, go: .}, {name: docker.io/library/a, go: .}]": `image "a" is already defined on line 2`,
		header + "components: [{name: a, builtin: certmanager}]":                  `did you mean "cert-manager"?`,
		header + "components: [{name: a, manifests: []}]":                         `"manifests" is empty`,
		header + "components: [{manifests: [a]}]":                                 `needs a "name"`,
		header + "components: [{name: a, manifests: a, needs: [a]}]":              `cycle: a → a`,
		header + "components: [{name: a, manifests: a, needs: [cert-manager]}]":   `cert-manager is missing`,

		header + "components:\n- {name: web, manifests: a}\n- {name: b, manifests: a, needs: [wbe]}": `:4:35: component "b" needs "wbe", ` +
			`which is not defined; did you mean "web"?`,
		header + "tests: [{name: a}]": `needs one of chainsaw, run`,
	} {
		_, err := load(t, text)
		if _, isInput := errors.AsType[*input.Error](err); !isInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestMissingSourcesAreReportedWithTheNearestName(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("config/webhook", 0o755); err != nil {
		t.Fatal(err)
	}
	loaded, err := load(t, header+"components: [{name: a, kustomize: config/webhok}]")
	if err != nil {
		t.Fatal(err)
	}
	want := `seatrial.yaml:2:35: "config/webhok" does not exist; did you mean "config/webhook"?`
	if err := loaded.CheckPaths(); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestComponentsComeAfterWhatTheyNeed(t *testing.T) {
	t.Chdir(t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for i := range rapid.IntRange(1, 8).Draw(t, "components") {
			var needs []string
			for j := range i {
				if rapid.Bool().Draw(t, "needs") {
					needs = append(needs, fmt.Sprint("c", j))
				}
			}
			lines = append(lines, fmt.Sprintf("- {name: c%d, manifests: a, needs: [%s]}\n", i, strings.Join(needs, ",")))
		}
		got, err := load(t, header+"components:\n"+strings.Join(rapid.Permutation(lines).Draw(t, "order"), ""))
		if err != nil || len(got.Components) != len(lines) {
			t.Fatalf("got %+v, %v", got, err)
		}
		placed := map[string]bool{}
		for _, component := range got.Components {
			if slices.ContainsFunc(component.Needs, func(need string) bool { return !placed[need] }) {
				t.Fatalf("%s comes before one of %v", component.Name, component.Needs)
			}
			placed[component.Name] = true
		}
	})
}

func TestOtherExtensionsAreRead(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, name := range []string{"seatrial.json", "seatrial.yml"} {
		if err := os.WriteFile(name, []byte(`{"apiVersion": "seatrial/v1", "cluster": {"nodes": 3}}`), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := config.Load(".", config.Options{})
		if i == 0 && (err != nil || got.Cluster.Nodes != 3) || i == 1 && (err == nil || !strings.Contains(err.Error(), "keep one")) {
			t.Errorf("with %s: got %+v, %v", name, got, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(header + "cluster: {nodes: [{taints: [a=b:NoSchedule], capacity: {cpu: 1}}], apiServerFlags: [--v=2], " +
		"mirrors: {a.example: [https://b.example]}}")
	f.Add(header + "images: [{name: a, go: ./a, env: [A=b]}]\n" +
		"components: [{name: a, manifests: [a], needs: [b]}, {name: b, builtin: cert-manager}]")
	f.Add(header + "prepare: make\nfailOnRestart: true\n" +
		"tests: [{chainsaw: a, config: b, values: [c]}, {run: d, junit: e, timeout: 1s, env: {A: 1}}]")
	f.Add(header + "components: [{name: a, helm: {chart: 'oci://a', values: [b, {c: 1}], set: {d: '${E:-f}'}}, " +
		"wait: [{kind: A, name: b}]}, {name: b, kustomize: 'go:a/b', overrides: {secretGenerator: [{name: a, files: [b=c]}]}}]\n" +
		"profiles: {p: {components: [{name: a, patch: [x]}]}}")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(filepath.Join(dir, config.FileName), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := config.Load(dir, config.Options{})
		if mistake, isInput := errors.AsType[*input.Error](err); err != nil && (!isInput || mistake.Position.File == "") {
			t.Fatalf("an error with no place: %v", err)
		}
	})
}
