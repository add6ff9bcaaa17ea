package input

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// largeInputs give a document with a number of values.
var largeInputs = map[string]func(count int) string{
	"keys":         func(count int) string { return "data:\n" + numbered("  k%d: v\n", count) },
	"list":         func(count int) string { return "list:\n" + numbered("- v%d\n", count) },
	"unknown keys": func(count int) string { return numbered("k%d: v\n", count) },
	"merges":       func(count int) string { return "any:\n- &a {k: v}\n" + numbered("- {<<: *a, k%d: v}\n", count) },
	"merged keys":  func(count int) string { return "any: &a\n" + numbered("  k%d: v\n", count) + "data: {<<: *a}\n" },
}

func decodeLarge(tb testing.TB, text string) {
	tb.Helper()
	documents, err := ParseYAML("f.yaml", []byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	var into struct {
		Data map[string]string `json:"data"`
		List []string          `json:"list"`
		Any  any               `json:"any"`
	}
	if found := Split(documents[0].Decode(&into)); len(found) > MaxMistakes+1 {
		tb.Fatalf("%d mistakes are reported", len(found))
	}
}

func TestAllocationsGrowWithTheInput(t *testing.T) {
	for name, generate := range largeInputs {
		small := allocatedBy(func() { decodeLarge(t, generate(1000)) })
		large := allocatedBy(func() { decodeLarge(t, generate(8000)) })
		if large > 12*small {
			t.Errorf("%s: 8 times the input allocates %d times as much", name, large/small)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for name, generate := range largeInputs {
		text := generate(10_000)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				decodeLarge(b, text)
			}
		})
	}
}

func TestWhatIsOverALimitIsRefusedBeforeItIsExpanded(t *testing.T) {
	const tooMany = "the file has more than the limit of 1000000 keys and list items; split it"
	long := strings.Repeat("x", 500_000)
	for _, c := range []struct{ text, want string }{
		{strings.Repeat("- a\n", 1_100_000), "f.yaml:1000001: " + tooMany},
		{"[" + strings.Repeat("a,", 1_100_000) + "]", "f.yaml:1: " + tooMany},
		{strings.Repeat("---\n", 1_100_000), "f.yaml:1000001: " + tooMany},
		{"a: &a " + long + "\nb:\n" + strings.Repeat("- *a\n", 1000), "f.yaml:130:3: aliases expand to more than"},
		{"a: &a " + long + "\nb:\n" + strings.Repeat("- *a\n", 1000) + "---\nb: [", "f.yaml:"},
		{"a: &a " + strings.Repeat("[", 600) + strings.Repeat("]", 600), "nested more than the limit of 500 levels"},
		{"a: &a [" + numbered("%d,", 1000) + "]\nb: " + strings.Repeat("[", 400) + strings.Repeat("*a,", 200) + strings.Repeat("]", 400),
			"too many values are nested this deep"},
	} {
		var strict, forOthers error
		allocated := allocatedBy(func() {
			_, strict = ParseYAML("f.yaml", []byte(c.text))
			forOthers = Reader{}.CheckLimits("f.yaml", []byte(c.text))
		})
		if !strings.Contains(fmt.Sprint(strict), c.want) || !strings.Contains(fmt.Sprint(forOthers), c.want) || allocated > 80<<20 {
			t.Errorf("%.30q allocates %d MiB and gives %v and %v, want %s", c.text, allocated>>20, strict, forOthers, c.want)
		}
	}
}

func TestCopiesOfMergedKeysAreBounded(t *testing.T) {
	text := strings.Repeat("{<<: ", 400) + "{" + numbered("k%d: v,", 3000) + strings.Repeat("}", 401)
	_, err := Reader{Warn: func(error) {}}.ParseYAML("f.yaml", []byte(text))
	if !strings.Contains(fmt.Sprint(err), "aliases expand to more than") {
		t.Errorf("got %v", err)
	}
}

func TestPunctuationInTextIsNotCounted(t *testing.T) {
	for text, want := range map[string]int{
		"a: |\n  [1, 2, 3]\n\n  - b: c\nd: e\n":  2,
		"- a: >\n    b: c\n  d: e\n":             3,
		`a: "[1, \"2\", 3]" # b: [c, d]` + "\n":  1,
		"a: one, two, it's three\nb: [c, 'd,']":  4,
		`{"a": {"b":"c, d","e":["f"]}, "g": 1 }`: 5,
	} {
		if got, err := countValues("f.yaml", []byte(text)); got != want || err != nil {
			t.Errorf("%q has %d values (%v), want %d", text, got, err, want)
		}
	}
}

func valuesIn(value any) int {
	count := 0
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			count += 1 + valuesIn(item)
		}
	case map[string]any:
		for _, item := range value {
			count += 1 + valuesIn(item)
		}
	}
	return count
}

func TestValuesAreCountedInJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := values(3).Draw(t, "value")
		text, err := yaml.Marshal(value)
		if err != nil {
			t.Skip("not writable")
		}
		text, err = yaml.YAMLToJSON(text)
		if err != nil {
			t.Skip("not writable")
		}
		if got, _ := countValues("f.json", text); got != valuesIn(value) {
			t.Fatalf("counted %d values, not %d, in %s", got, valuesIn(value), text)
		}
	})
}

func TestCheckLimitsLeavesOtherMistakesAlone(t *testing.T) {
	for _, text := range []string{"a: &a [", "a: &a 1\na: *a\n", "{{ a }}: &a b", "\xff\x00 &a"} {
		if err := (Reader{}).CheckLimits("f.yaml", []byte(text)); err != nil {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestWarningsAreBounded(t *testing.T) {
	count := 0
	if _, err := (Reader{Warn: func(error) { count++ }}).ParseYAML("f.yaml", []byte(strings.Repeat("a: b\n", 1000))); err != nil {
		t.Fatal(err)
	}
	if count != MaxMistakes {
		t.Errorf("got %d warnings", count)
	}
}

func TestAnInterruptDoesNotWaitForTheLoad(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Interruptible(ctx, func() (int, error) {
		cancel()
		<-t.Context().Done()
		return 1, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
