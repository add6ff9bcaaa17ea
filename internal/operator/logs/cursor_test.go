package logs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestACursorDeliversEachLineOnceWhereverReadsBreakOff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		since := time.Unix(1000, 3)
		var log string
		var want, got []string
		written := since.Add(-2)
		for i, gap := range rapid.SliceOf(rapid.IntRange(0, 2)).Draw(t, "gaps") {
			written = written.Add(time.Duration(gap))
			log += fmt.Sprintf("%s %d\n", written.Format(time.RFC3339Nano), i)
			if !written.Before(since) {
				want = append(want, strconv.Itoa(i))
			}
		}
		cursor := NewCursor(since)
		collect := func(_ time.Time, text string) { got = append(got, text) }
		for _, end := range append(rapid.SliceOfN(rapid.IntRange(0, len(log)), 0, 3).Draw(t, "ends"), len(log)) {
			if err := cursor.readLines(strings.NewReader(log[:end]), collect); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestACursorDropsAHugeLineAndGoesOn(t *testing.T) {
	const stamp = "2030-01-02T03:04:05Z "
	var got []string
	log := stamp + strings.Repeat("x", 3*maxLineLength) + "\n" + stamp + "next\n"
	err := new(Cursor).readLines(strings.NewReader(log), func(_ time.Time, text string) { got = append(got, text) })
	if err != nil || !slices.Equal(got, []string{"next"}) {
		t.Errorf("got %.20q and %v", got, err)
	}
}
