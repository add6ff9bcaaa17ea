package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/project/config"
)

func loadWith(t *testing.T, text string, options config.Options) (*config.Config, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, config.FileName), []byte(header+text), 0o644); err != nil {
		t.Fatal(err)
	}
	return config.Load(dir, options)
}

func TestAVariablesValueStaysWhatItIs(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		tricky := rapid.SampledFrom([]string{"010", "null", "1.10", "true", "7", "${B}", "a: b"})
		value := rapid.OneOf(rapid.StringMatching(`[ -~\n]{1,12}`), tricky).Draw(r, "value")
		const text = "tests:\n- run: echo ${A} ${UNSET}\n  env:\n    PLAIN: ${A}\n    MORE: '$${A} ${NONE:-d} ${A}'\n"
		got, err := loadWith(t, text, config.Options{Variables: map[string]string{"A": value}})
		if err != nil || got.Tests[0].Env["PLAIN"] != value || got.Tests[0].Env["MORE"] != "${A} d "+value ||
			got.Tests[0].Run != "echo ${A} ${UNSET}" {
			r.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestProfilesAndProvidersVaryOneFile(t *testing.T) {
	const text = `
cluster: {nodes: 2, image: node, kubeconfig: "${ONLY_FOR_EXISTING}"}
components:
  - {name: a, manifests: [a], timeout: 9s}
  - {name: b, run: b, needs: [a]}
profiles:
  ci: {cluster: {provider: kind, nodes: null}, components: [{name: a, kustomize: k}, {name: c, run: c}]}
  lean: {components: [{name: a, disabled: true}]}
  cloud: {cluster: {registry: "${ONLY_FOR_CLOUD}"}}
`
	for want, options := range map[string]config.Options{
		"embedded 2  a:9s[] b:2m0s[a]":           {},
		"kind 1 node a:9s[] b:2m0s[a] c:2m0s[]":  {Profiles: []string{"ci"}},
		"embedded 1  b:2m0s[] c:2m0s[]":          {Profiles: []string{"ci", "lean"}, Provider: config.Embedded},
		"existing 1  a:9s[] b:2m0s[a]":           {Kubeconfig: "/given"},
		"the variable ONLY_FOR_EXISTING is not ": {Provider: config.Existing},
		`needs "create" and "delete"`:            {Provider: config.Commands},
	} {
		loaded, err := loadWith(t, text, options)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(loaded.Cluster.Provider, " ", loaded.Cluster.Nodes, " ", loaded.Cluster.Image)
			for _, c := range loaded.Components {
				got += fmt.Sprintf(" %s:%s%v", c.Name, c.Timeout, c.Needs)
			}
		}
		if !strings.Contains(got, want) || err == nil && got != want {
			t.Errorf("%+v gives %s, want %s", options, got, want)
		}
	}
}

func TestPropertiesFiles(t *testing.T) {
	for text, want := range map[string]string{
		".env\ufeff# note\r\nexport A=1 # one\r\nB = \"x\\ny\" # two\nC='$raw\\n\nmore'\nD=a#b\nE=": `map["A":"1" "B":"x\ny" ` +
			`"C":"$raw\\n\nmore" "D":"a#b" "E":""]`,
		".tomlA = 1\nB = ['x', 'y']\n[t]\nC = true": `map["A":"1" "B":"x,y" "t.C":"true"]`,
		".envA=1\nhunter2":                          `.env:2: write NAME=value`,
		".envA=\"hunter2":                           `.env:1: the quote around the value of A is not closed`,
		".tomlA = 1\nB = hunter2":                   `.toml:2: invalid TOML`,
	} {
		extension := regexp.MustCompile(`^\.(env|toml)`).FindString(text)
		file := filepath.Join(t.TempDir(), "p"+extension)
		_ = os.WriteFile(file, []byte(strings.TrimPrefix(text, extension)), 0o600)
		variables, err := config.ReadVariables(config.Path{Name: file})
		if got := fmt.Sprintf("%q %v", variables, err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q gives %s", text, got)
		}
	}
}
