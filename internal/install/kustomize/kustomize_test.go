package kustomize

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
			"kustomization.yaml": utf16("resources: [r.yaml]\nconfigMapGenerator: [{name: made, files: [t.yaml], options: {disableNameSuffixHash: true}}]\n"),
			"r.yaml":             resources, "t.yaml": "{{ not yaml }}",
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
