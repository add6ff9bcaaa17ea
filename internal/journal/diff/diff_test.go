package diff

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestObjects(t *testing.T) {
	for _, c := range []struct {
		before, after, want string
		isSecret            bool
	}{
		{`{"metadata": {"resourceVersion": "1"}}`, `{"metadata": {"resourceVersion": "2", "labels": {}}}`, `[]`, false},
		{`{"c": [{"type": "A", "s": 1}, {"type": "B"}]}`, `{"c": [{"type": "B"}, {"type": "A", "s": 2}]}`, `[c[A].s: 1 → 2]`, false},
		{`{"c": [{"name": "A"}, {"name": "A", "s": 1}]}`, `{"c": [{"name": "A"}, {"name": "A", "s": 2}]}`, `[c[#1].s: 1 → 2]`, false},
		{`{"c": [{"s": 1}]}`, `{"c": [{"s": 1}, {"s": 2}]}`, `[c[1].s: none → 2]`, false},
		{`{"l": ["<a>"], "m": {"k": true}}`, `{"m": 1}`, `[l: ["<a>"] → none m: {"k":true} → 1]`, false},
		{
			`{"data": {"a": "MQ=="}}`, `{"data": {"a": "Mg==", "b": "Mw=="}, "type": "x"}`,
			`[data.a: (secret) → (new secret) data.b: none → (new secret) type: none → "x"]`, true,
		},
	} {
		var before, after map[string]any
		if err := errors.Join(json.Unmarshal([]byte(c.before), &before), json.Unmarshal([]byte(c.after), &after)); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(Objects(before, after, c.isSecret)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestALongValueIsReplacedWhole(t *testing.T) {
	long := strings.Repeat("x", maxValueLength)
	change := Objects(map[string]any{"v": long + "a"}, map[string]any{"v": long + "b"}, false)[0]
	if !strings.HasPrefix(change.After, "(303 bytes, ") || change.Before == change.After {
		t.Errorf("got %s", change)
	}
}

func TestTimestampsAreCutOffFirst(t *testing.T) {
	before, after := map[string]any{"z": 1}, map[string]any{"z": 2}
	for i := range maxChanges {
		before[fmt.Sprint("a", i)] = "2030-01-01T00:00:00Z"
		after[fmt.Sprint("a", i)] = "2030-01-01T00:00:01Z"
	}
	if changes := Objects(before, after, false); len(changes) != maxChanges || changes[0].Path != "z" {
		t.Errorf("got %d changes, starting with %s", len(changes), changes[0])
	}
}
