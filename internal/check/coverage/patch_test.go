package coverage

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestADiffsLinesAreNeverTakenForItsHeaders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, diff := map[string][]lineRange{}, ""
		for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a.go", "b/c d.go", "é\".go"}), rapid.ID).Draw(t, "files") {
			spelt := map[string]string{"a.go": "b/a.go", "b/c d.go": "b/b/c d.go\t", "é\".go": `"b/\303\251\".go"`}[name]
			diff += "diff --git x y\n--- x\n+++ " + spelt + "\n"
			for i, count := range rapid.SliceOfN(rapid.IntRange(0, 3), 1, 3).Draw(t, "hunks") {
				from := 10*i + 1
				diff += strings.Replace(fmt.Sprintf("@@ -1,2 +%d,%d @@ func +9,9 @@\n", from, count), ",1 @@", " @@", 1) + strings.Repeat("+++ b/other.go\n", count)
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
