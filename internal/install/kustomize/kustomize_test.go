package kustomize

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
)

func TestKustomizeReadsFilesAsWeDo(t *testing.T) {
	const object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\n"
	utf16 := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	for resources, want := range map[string]string{
		utf16(fmt.Sprintf(object+"---\r\n"+object, "a", "b")):             `a b made map[t.yaml:{{ not yaml }}]`,
		fmt.Sprintf("\ufeff"+object+"---\n\ufeff"+object+"---", "a", "b"): `a b made map[t.yaml:{{ not yaml }}]`,
		fmt.Sprintf(object+"kind: Secret\n", "a"):                         `r.yaml:4:1: the key "kind" is already set on line 2`,
		fmt.Sprintf(object+"data: &a {k: *a}\n", "a"):                     `r.yaml:4:14: the alias *a is inside`,
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"kustomization.yaml": utf16("resources: [r.yaml]\n" +
				"configMapGenerator: [{name: made, files: [t.yaml], options: {disableNameSuffixHash: true}}]\n"),
			"r.yaml": resources, "t.yaml": "{{ not yaml }}",
		} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		component := config.Component{Kustomize: config.Path{Name: dir}}
		objects, err := Render(t.Context(), fetch.Fetcher{Emit: event.Discard}, component, "")
		got := fmt.Sprint(err)
		if len(objects) == 3 {
			got = fmt.Sprintln(objects[0].GetName(), objects[1].GetName(), objects[2].GetName(), objects[2].Object["data"])
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", resources, got, want)
		}
	}
}

func TestOverridesChangeOnlyWhatTheyName(t *testing.T) {
	dir := unpack(t, `
-- kustomization.yaml --
resources: [pod.yaml]
images: [{name: app, newTag: old}]
configMapGenerator: [{name: settings, literals: [a=kept, b=old], options: {disableNameSuffixHash: true}}]
-- pod.yaml --
# The pod starts on line 2.
{apiVersion: v1, kind: Pod, metadata: {name: pod}, spec: {containers: [{name: c, image: app}]}}
`)
	component := config.Component{Kustomize: config.Path{Name: dir}, Overrides: config.Overrides{
		Images:     []types.Image{{Name: "app", NewTag: "new"}},
		ConfigMaps: []config.Generator{{Name: "settings", Literals: map[string]string{"b": "new"}}},
		Patches:    []types.Patch{{Patch: "{apiVersion: v1, kind: Pod, metadata: {name: pod}, spec: {hostname: patched}}"}},
	}}
	objects, err := Render(t.Context(), fetch.Fetcher{Emit: event.Discard}, component, "")
	if err != nil {
		t.Fatal(err)
	}
	pod, settings := objects[0], objects[1]
	got := fmt.Sprintln(filepath.Base(pod.At.String()), pod.Containers()[0]["image"], pod.Text("spec", "hostname"), settings.Object["data"])
	if want := "pod.yaml:2:1 app:new patched map[a:kept b:new]\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
