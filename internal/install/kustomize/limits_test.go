package kustomize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
)

func TestWhatKustomizeCannotReadInGoodTimeIsRefused(t *testing.T) {
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: %s}"
	bomb := fmt.Sprintf(object, "[&a "+strings.Repeat("x", 100_000)+strings.Repeat(", *a", 1000)+"]")
	var keys strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&keys, "k%d: v, ", i)
	}
	wide := fmt.Sprintf(object, "{"+keys.String()+"}")
	for _, c := range []struct{ files, want string }{
		{"resources: [r.yaml]\n-- r.yaml --\n" + wide, "r.yaml:1:62: this has more than the 10000 keys"},
		{"resources: [r.txt]\n-- r.txt --\n" + wide, "r.txt:1:62: this has more than the 10000 keys"},
		{"resources: [r.txt]\n-- r.txt --\n" + bomb, "aliases expand to more than"},
		{"resources: [r.yaml]\n-- r.yaml --\n" + strings.Repeat("- a\n", 400_000), "r.yaml:1:1: this has more than the 400000 keys and"},
		{"patches:\n- patch: '" + bomb + "'", "kustomization.yaml:2:10: in this text, aliases expand to more than"},
		{"patchesStrategicMerge:\n- 'a: &a [*a]'", "kustomization.yaml:2:3: in this text, the alias *a is inside"},
	} {
		component := config.Component{Kustomize: config.Path{Name: unpack(t, "-- kustomization.yaml --\n"+c.files)}}
		if _, err := Render(t.Context(), fetch.Fetcher{Emit: event.Discard}, component, ""); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%.40q gives %.200v, want %s", c.files, err, c.want)
		}
	}
}
