package config_test

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// largeSettings give a file with a number of keys. Each is loaded with its profile p.
var largeSettings = map[string]func(count int) string{
	"env": func(count int) string {
		return "profiles: {p: {}}\ntests:\n- name: t\n  run: x\n  env:\n" + numbered("    K%d: ${UNSET:-v}\n", count)
	},
	"hosts":    func(count int) string { return "profiles: {p: {}}\nhosts:\n" + numbered("  h%d.test: a/b\n", count) },
	"profiles": func(count int) string { return "profiles:\n  p: {}\n" + numbered("  p%d: {}\n", count) },
	"overlay": func(count int) string {
		return "hosts:\n" + numbered("  h%d.test: a/b\n", count) + "profiles:\n p:\n  hosts:\n" + numbered("   h%d.test: c/d\n", count)
	},
	"values": func(count int) string {
		return "profiles: {p: {}}\ncomponents:\n- name: c\n  helm:\n    chart: c\n    values:\n" +
			numbered("      k%d: ${UNSET:-v}\n", count)
	},
}

func loadLarge(tb testing.TB, text string) (allocated uint64) {
	tb.Helper()
	if err := os.WriteFile(config.FileName, []byte(header+text), 0o600); err != nil {
		tb.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := config.Load(".", config.Options{Profiles: []string{"p"}}); err != nil {
		tb.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAllocationsGrowWithTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, generate := range largeSettings {
		if small, large := loadLarge(t, generate(500)), loadLarge(t, generate(4000)); large > 12*small {
			t.Errorf("%s: 8 times the keys allocate %d times as much", name, large/small)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	b.Chdir(b.TempDir())
	for name, generate := range largeSettings {
		text := generate(10_000)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				loadLarge(b, text)
			}
		})
	}
}

func TestOnlyTheFirstMistakesAreShown(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := load(t, header+"hosts:\n"+numbered("  h%d.test: nowhere\n", 500))
	const last = "seatrial.yaml:103:14: there may be more mistakes from here on; fix those above first"
	if found := input.Split(err); len(found) != input.MaxMistakes+1 || found[input.MaxMistakes].Error() != last {
		t.Errorf("got %d mistakes, the last %v", len(found), found[len(found)-1])
	}
}

func TestVariablesAreReadWithAnyLineEnds(t *testing.T) {
	t.Chdir(t.TempDir())
	want := map[string]string{"A": "1", "B": "two\n\"lines\"", "C": "3"}
	for file, clean := range map[string]string{
		".env":   "A=1\n# comment\nB=\"two\n\\\"lines\\\"\"\nC='3'\n",
		"v.toml": "A = 1\n# comment\nB = '''two\n\"lines\"'''\nC = '3'\n",
	} {
		for _, mark := range []string{"", "\ufeff"} {
			for _, end := range []string{"\n", "\r\n", "\r"} {
				if err := os.WriteFile(file, []byte(mark+strings.ReplaceAll(clean, "\n", end)), 0o600); err != nil {
					t.Fatal(err)
				}
				if got, err := config.ReadVariables(config.Path{Name: file}); err != nil || !maps.Equal(got, want) {
					t.Errorf("%s with %q and %q gives %q, %v", file, mark, end, got, err)
				}
			}
		}
	}
}
