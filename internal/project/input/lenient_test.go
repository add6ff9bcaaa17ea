package input

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// readLeniently returns the documents as one JSON list, and the warnings.
func readLeniently(text string) (read, warnings string, err error) {
	reader := Reader{Warn: func(err error) { warnings += err.Error() + "\n" }}
	documents, err := reader.ParseYAML("f.yaml", []byte(text))
	if err != nil {
		return "", "", err
	}
	var values []any
	for _, document := range documents {
		value, err := document.Value()
		if err != nil {
			return "", "", err
		}
		values = append(values, value)
	}
	encoded, err := json.Marshal(values)
	return string(encoded), warnings, err
}

func TestALenientReaderWarnsOfWhatIsLost(t *testing.T) {
	for _, c := range []struct{ text, want, warning string }{
		{"a: {b: 1}\na: {c: 2}\n", `[{"a":{"c":2}}]`, `f.yaml:2:1: the key "a" is already set on line 1; only the last`},
		{"yes: 1\ntrue: 2\n", `[{"true":2}]`, `f.yaml:2:1: the key "true" is already set on line 1`},
		{"a: 1\n<<: {a: 2}\n", `[{"a":2}]`, `f.yaml:2:1: "<<" replaces the key "a" of line 1`},
		{"<<: {a: 2}\na: 1\n", `[{"a":1}]`, ""},
		{"a:\n\u00a0b: 1\n", "[{\"a\":null,\"\u00a0b\":1}]", "f.yaml:2:1: a no-break space"},
		{"  a: 1\nb: 2\n---\nc: 3\n", `[{"a":1},{"c":3}]`, `f.yaml:2: all from here to the next "---" is ignored`},
		{"  a: 1\nb: 2\n--- # next\nc: 3\nc: 4\n", `[{"a":1},{"c":4}]`, `f.yaml:5:1: the key "c" is already set on line 4`},
	} {
		got, warnings, err := readLeniently(c.text)
		if err != nil || got != c.want || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%q gives %s, %q, %v; want %s and %q", c.text, got, warnings, err, c.want, c.warning)
		}
	}
}

func TestALenientReaderRefusesWhatKubernetesDoes(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n---\nb:\n\tc: 1\n": "f.yaml:4: a tab is used",
		"a: {{ b }}\n":            "f.yaml:1:5: a key must be text",
		"<<: 1\n":                 `f.yaml:1:5: "<<" must merge a mapping`,
	} {
		if _, _, err := readLeniently(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

// clashingMapping draws a mapping whose few keys repeat and merge.
func clashingMapping(t *rapid.T, depth int) string {
	var entries []string
	for range rapid.IntRange(0, 4).Draw(t, "entries") {
		key := rapid.SampledFrom([]string{"a", `"a"`, "b", "y", `"y"`, "true", "<<"}).Draw(t, "key")
		switch {
		case depth > 0 && key == "<<" && rapid.Bool().Draw(t, "several"):
			entries = append(entries, fmt.Sprintf("<<: [%s, %s]", clashingMapping(t, depth-1), clashingMapping(t, depth-1)))
		case depth > 0 && (key == "<<" || rapid.Bool().Draw(t, "nested")):
			entries = append(entries, key+": "+clashingMapping(t, depth-1))
		case key != "<<":
			entries = append(entries, fmt.Sprintf("%s: %d", key, rapid.IntRange(0, 99).Draw(t, "value")))
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func TestALenientReaderSettlesKeysAsKubernetesDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := clashingMapping(t, 2)
		want, err := yaml.YAMLToJSON([]byte("- " + text))
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := readLeniently(text); err != nil || got != string(want) {
			t.Fatalf("%s gives %s, %v; want %s", text, got, err, want)
		}
	})
}
