package coverage

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/cover"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
)

func TestADiffsLinesAreNeverTakenForItsHeaders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, diff := map[string][]lineRange{}, ""
		for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a.go", "b/c d.go", "é\".go"}), rapid.ID).Draw(t, "files") {
			spelt := map[string]string{"a.go": "b/a.go", "b/c d.go": "b/b/c d.go\t", "é\".go": `"b/\303\251\".go"`}[name]
			diff += "diff --git x y\n--- x\n+++ " + spelt + "\n"
			for i, count := range rapid.SliceOfN(rapid.IntRange(0, 3), 1, 3).Draw(t, "hunks") {
				from := 10*i + 1
				header := fmt.Sprintf("@@ -1,2 +%d,%d @@ func +9,9 @@\n", from, count)
				diff += strings.Replace(header, ",1 @@", " @@", 1) + strings.Repeat("+++ b/other.go\n", count)
				if count > 0 {
					want["/root/"+name] = append(want["/root/"+name], lineRange{from, from + count - 1})
				}
			}
		}
		if got := parseDiff("/root", diff); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v from:\n%s", got, want, diff)
		}
	})
}

func TestPatchCoverage(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	profiles := []*cover.Profile{{FileName: "m/p/a.go", Blocks: []cover.ProfileBlock{
		{StartLine: 1, EndLine: 3, NumStmt: 2, Count: 1},
		{StartLine: 4, EndLine: 5, NumStmt: 1},
		{StartLine: 6, EndLine: 9, NumStmt: 3},
		{StartLine: 10, EndLine: 12, NumStmt: 7},
		{StartLine: 14, EndLine: 14},
		{StartLine: 20, EndLine: 22, NumStmt: 1},
	}}}
	changed := map[string][]lineRange{filepath.Join(dir, "a.go"): {{3, 7}, {14, 14}, {21, 21}}}
	statements, uncovered := patchCoverage(profiles, map[string]string{"m/p": dir}, changed)
	for i := range uncovered {
		uncovered[i] = filepath.Base(uncovered[i])
	}
	if statements != (event.Statements{Covered: 2, All: 7}) || !slices.Equal(uncovered, []string{"a.go:4-7", "a.go:21"}) {
		t.Errorf("got %s and %q", statements, uncovered)
	}
}
