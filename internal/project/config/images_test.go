package config_test

import (
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

func TestAnImageSaysWhatADockerfileDoes(t *testing.T) {
	loaded, err := loadWith(t, `
images:
  - name: a
    base: python:3
    files: {/app: src, /etc/: a.conf, /lib: [one]}
    links: {/bin/a: /app/a}
    command: [sleep, 010, ""]
    cmd: []
    user: 65532
    workingDir: /app
    containerEnv: {A: 1}
`, config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	got := loaded.Images[0].Contents
	for i := range got.Files {
		got.Files[i].Source.At = input.Position{}
	}
	got.Links[0].At = input.Position{}
	source := func(name string) config.Path { return config.Path{Name: filepath.Join(loaded.Dir, name)} }
	want := config.Contents{
		Files: []config.ImageFile{
			{Path: "/app", Source: source("src")},
			{Path: "/etc", Into: true, Source: source("a.conf")},
			{Path: "/lib", Into: true, Source: source("one")},
		},
		Links:   []config.ImageLink{{Path: "/bin/a", Target: "/app/a"}},
		Command: []string{"sleep", "010", ""}, Cmd: []string{}, User: "65532", WorkingDir: "/app", Env: map[string]string{"A": "1"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestMistakesInImagesAndComponents(t *testing.T) {
	for text, want := range map[string]string{
		`images: [{name: a, files: {/a: b}}]`:                         `:2:10: the image needs "go" or a "base"`,
		`images: [{name: a, go: ., files: {a: b}}]`:                   `:2:35: a key of "files" must be an absolute path`,
		`images: [{name: a, go: ., files: [a]}]`:                      `:2:34: "files" must be a mapping`,
		`images: [{name: a, go: ., files: {/a: }}]`:                   `/a needs a file or folder`,
		`images: [{name: a, go: ., links: {/a: ""}}]`:                 `the link /a needs a target`,
		`images: [{name: a, base: b, command: python main.py}]`:       `:2:38: "command" must be a list`,
		`images: [{name: a, base: b, user: "a b"}]`:                   `"user" must be a name or number`,
		`images: [{name: a, base: b, workingDir: app}]`:               `"workingDir" must be an absolute path`,
		`images: [{name: a, base: b, env: {A: b}}]`:                   `go under "containerEnv"`,
		`images: [{name: a, base: b, args: [c]}]`:                     `go under "cmd"`,
		`images: [{name: a, base: b, dir: .}]`:                        `has both "dir" and "base"`,
		`images: [{name: a, dir: ., command: [b]}]`:                   `"command" goes only with "go" or "base"`,
		`images: [{name: "*", go: .}]`:                                `the name "*" goes only with "stub: true"`,
		`images: [{name: a, stub: true, go: .}]`:                      `:2:32: a stub is not built`,
		`images: [{name: a, stub: true}, {name: a, go: .}]`:           `image "a" is already defined`,
		"cluster: {provider: kind}\nimages: [{name: a, stub: true}]":  `:3:26: the stub "a" works only on the embedded cluster`,
		`components: [{name: a, manifests: a, loadRestrictor: none}]`: `"loadRestrictor" goes only with "kustomize"`,
		`components: [{name: a, kustomize: a, loadRestrictor: any}]`:  `:2:54: "loadRestrictor" must be none or rootOnly`,
		`components: [{name: a, kustomize: a, ready: later}]`:         `:2:45: "ready" must be`,
	} {
		_, err := loadWith(t, text, config.Options{})
		if _, isInput := errors.AsType[*input.Error](err); !isInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestReadyAndLoadRestrictor(t *testing.T) {
	const text = "components: [{name: a, kustomize: a}, {name: b, kustomize: b, ready: false, loadRestrictor: LoadRestrictionsNone}]"
	loaded, err := loadWith(t, text, config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	a, b := loaded.Components[0], loaded.Components[1]
	if a.SkipReady || a.LoadRestrictor != "" || !b.SkipReady || b.LoadRestrictor != config.LoadAnywhere {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestWhichImagesAreStubs(t *testing.T) {
	const text = `
images:
  - {name: operator, go: ., ldflags: -s}
  - {name: "operator:old", stub: true}
  - {name: db, stub: true}
  - {name: "db:real", stub: false}
  - {name: shell, stub: false}
profiles:
  swapped: {images: [{name: operator, stub: true}, {name: db, base: scratch}]}
  real: {images: [{name: operator, stub: false}, {name: "operator:old", stub: false}, {name: db, stub: false}]}
`
	digest := "@sha256:" + strings.Repeat("0", 64)
	refs := []string{
		"operator", "operator:old", "operator" + digest, "library/db:1", "db:1" + digest, "db:real", "shell", "other", "Bad Name",
	}
	for _, c := range []struct {
		options config.Options
		want    []string
	}{
		{config.Options{}, []string{"operator:old", "library/db:1", "db:1" + digest}},
		{config.Options{StubImages: true}, []string{"operator:old", "operator" + digest, "library/db:1", "db:1" + digest, "other"}},
		{config.Options{Profiles: []string{"swapped"}}, []string{"operator", "operator:old", "operator" + digest}},
		{config.Options{Profiles: []string{"real"}, Provider: config.Kind}, nil},
	} {
		loaded, err := loadWith(t, text, c.options)
		if err != nil {
			t.Fatalf("%+v: %v", c.options, err)
		}
		got := slices.DeleteFunc(slices.Clone(refs), func(ref string) bool { return !loaded.Stubs.Has(ref) })
		if !slices.Equal(got, c.want) || len(loaded.Images) != 1 {
			t.Errorf("%+v: the stubs are %q, want %q; the builds are %+v", c.options, got, c.want, loaded.Images)
		}
	}
}
