package event

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLinesDoNotDependOnHowWritesAreCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.StringMatching(`[a-zé ]{1,5}`)).Draw(t, "lines")
		text := strings.Join(want, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
		var got []string
		writer := Sink(func(e Event) { got = append(got, e.(Output).Line) }).Lines("source")
		for piece := range slices.Chunk([]byte(text), rapid.IntRange(1, 9).Draw(t, "size")) {
			_, _ = writer.Write(piece)
		}
		_ = writer.Close()
		if !slices.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}
