package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
)

func TestDiffKnowsItemsByNameAndLeavesSecretsOut(t *testing.T) {
	for _, c := range []struct {
		before, after, want string
		isSecret            bool
	}{
		{`{"metadata": {"resourceVersion": "1"}}`, `{"metadata": {"resourceVersion": "2", "labels": {}}}`, `[]`, false},
		{`{"c": [{"type": "A", "s": 1}, {"type": "B"}]}`, `{"c": [{"type": "B"}, {"type": "A", "s": 2}]}`, `[c[A].s: 1 → 2]`, false},
		{`{"l": ["<a>"], "m": {"k": true}}`, `{"m": 1}`, `[l: ["<a>"] → none m: {"k":true} → 1]`, false},
		{`{"data": {"a": "MQ=="}}`, `{"data": {"a": "Mg==", "b": "Mw=="}, "type": "x"}`, `[data.a: (secret) → (new secret) data.b: none → (new secret) type: none → "x"]`, true},
	} {
		var before, after map[string]any
		if err := errors.Join(json.Unmarshal([]byte(c.before), &before), json.Unmarshal([]byte(c.after), &after)); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(Diff(before, after, c.isSecret)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestATimeInAnyFormIsNoRealChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		form := rapid.SampledFrom([]func(time.Time) string{
			time.Time.String, func(at time.Time) string { return at.Format(time.RFC3339Nano) },
			func(at time.Time) string { return fmt.Sprint(at.Unix()) }, func(at time.Time) string { return fmt.Sprint(at.UnixNano()) },
		}).Draw(t, "form")
		at := rapid.Map(rapid.Int64Range(1.5e18, 2.5e18), func(nanos int64) string { return form(time.Unix(0, nanos).UTC()) })
		before, after := at.Draw(t, "before"), at.Draw(t, "after")
		if IsReal(event.Change{Before: "ok at " + before, After: "ok at " + after}) || !IsReal(event.Change{Before: "ok at " + before, After: "bad at " + after}) || !IsReal(event.Change{After: after}) {
			t.Fatalf("%s → %s", before, after)
		}
	})
}

func TestHotLoops(t *testing.T) {
	for name, c := range map[string]struct {
		every time.Duration
		value func(i int) int
		want  string
	}{
		"idle":     {time.Millisecond, func(int) int { return 0 }, "changing nothing"},
		"fight":    {time.Millisecond, func(i int) int { return i % 2 }, "going back and forth in size"},
		"progress": {time.Millisecond, func(i int) int { return i / 3 }, ""},
		"slow":     {time.Second, func(int) int { return 0 }, ""},
	} {
		var writes []Write
		for i := range 100 {
			changes := Diff(map[string]any{"size": c.value(i)}, map[string]any{"size": c.value(i + 1)}, false)
			writes = append(writes, Write{Time: time.Unix(0, 0).Add(time.Duration(i) * c.every), User: accountPrefix + "a:b", Verb: Update, Kind: "Widget", Name: "one", Changes: changes})
		}
		if got := HotLoops(writes); len(got) != min(len(c.want), 1) || !strings.HasSuffix(strings.Join(got, ""), c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
