package dockerfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The context skips ignored folders, which must never hide a file that the patterns keep.
func TestTheContextHasTheFilesThatAreNotIgnored(t *testing.T) {
	dir := t.TempDir()
	all := []string{"a/a/f", "a/b/f", "a/b/g", "a/f", "ab/f", "b/a/b/g", "f"}
	for _, name := range all {
		if err := os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	pattern := rapid.Custom(func(t *rapid.T) string {
		elements := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab", "f", "g", "*", "**", "a*", "?", "[ab]"}), 1, 3)
		return rapid.SampledFrom([]string{"", "!"}).Draw(t, "sign") + strings.Join(elements.Draw(t, "elements"), "/")
	})
	rapid.Check(t, func(t *rapid.T) {
		c, err := openContext(dir, filepath.Join(dir, "Dockerfile"), "")
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = c.dir.Close() }()
		if c.ignored, err = newMatcher(rapid.SliceOfN(pattern, 1, 5).Draw(t, "patterns")); err != nil {
			t.Fatal(err)
		}
		got := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return c.root.at(name) == nil })
		want := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return matches(c.ignored, name) })
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
