package watch

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRerunsOfAFileThatEveryRunWrites(t *testing.T) {
	for _, c := range []struct {
		path  string
		isNew bool
		want  int
	}{
		{"/result.txt", true, 0},
		{"/result.txt", false, 1},
		{"/dump.yaml", true, 1},
		{"/dump.yaml", false, 2},
		{"/main.go", true, 2},
	} {
		h := history{files: map[string]*fileHistory{}}
		reruns := 0
		for h.run = 1; h.run < 20; h.run++ {
			if maybeSave, _ := h.duringRun(c.path, c.isNew && h.run == 1); maybeSave {
				reruns++
			}
		}
		if reruns != c.want {
			t.Errorf("%+v: got %d reruns", c, reruns)
		}
	}
}

// Whatever came before, runs that all write the same files stop starting runs.
func TestRerunsAreBounded(t *testing.T) {
	names := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"/a.go", "/b.yaml", "/c.txt", "/%d.go", "/%d.txt"}), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		h, known := history{files: map[string]*fileHistory{}}, map[string]bool{"/a.go": rapid.Bool().Draw(t, "exists")}
		run := func(written []string) (again bool) {
			h.run++
			for _, name := range written {
				name = strings.ReplaceAll(name, "%d", fmt.Sprint(h.run))
				maybeSave, _ := h.duringRun(name, !known[name])
				again = again || maybeSave
				known[name] = true
			}
			return again
		}
		for range rapid.IntRange(0, 6).Draw(t, "runs before") {
			run(names.Draw(t, "written"))
			for _, name := range names.Draw(t, "saved") {
				h.betweenRuns(name, false)
			}
		}
		written := names.Draw(t, "always written")
		for reruns := 0; run(written); reruns++ {
			if reruns == rerunsForEdited {
				t.Fatalf("%v start more than %d runs", written, reruns)
			}
		}
	})
}
