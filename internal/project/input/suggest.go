package input

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// Suggest returns `; did you mean "x"?` for the known word nearest to word, or
// "" when none is near.
func Suggest(word string, known []string) string {
	if near, ok := Nearest(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// SuggestOrList is Suggest, but lists the known words when none is near.
func SuggestOrList(word string, known []string) string {
	if suggestion := Suggest(word, known); suggestion != "" || len(known) == 0 {
		return suggestion
	}
	if len(known) == 1 {
		return "; expected " + known[0]
	}
	return "; expected one of " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
}

// SuggestPath is Suggest for a path that does not exist. It corrects the
// elements of path from what their folders hold, and shows the result relative
// to base when base is not empty.
func SuggestPath(base, path string) string {
	near, ok := nearestPath(filepath.Clean(path))
	if !ok || near == filepath.Clean(path) {
		return ""
	}
	if relative, err := filepath.Rel(base, near); base != "" && err == nil {
		near = relative
	}
	return fmt.Sprintf("; did you mean %q?", Display(near))
}

func nearestPath(path string) (string, bool) {
	if _, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
		return path, err == nil
	}
	parent, ok := nearestPath(filepath.Dir(path))
	if !ok {
		return "", false
	}
	entries, _ := os.ReadDir(parent) // an unreadable folder offers nothing
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	name, ok := Nearest(filepath.Base(path), names)
	return filepath.Join(parent, name), ok
}

// Nearest returns the known word that word most likely stands for. Case and
// separators are free; a wrong, missing, extra or swapped letter costs one.
func Nearest(word string, known []string) (string, bool) {
	if slices.Contains(known, word) {
		return word, true
	}
	typed := fold(word)
	limit := 1
	if len(typed) > 5 {
		limit = 2
	}
	nearest, least := "", limit+1
	for _, candidate := range known {
		meant := fold(candidate)
		if max(len(typed)-len(meant), len(meant)-len(typed)) > limit {
			continue
		}
		cost := distance(typed, meant)
		if cost >= max(len(typed), len(meant)) {
			continue // they have nothing in common
		}
		if cost < least || cost == least && candidate < nearest {
			nearest, least = candidate, cost
		}
	}
	return nearest, least <= limit
}

func fold(word string) []rune {
	return slices.DeleteFunc([]rune(strings.ToLower(word)), func(r rune) bool {
		return r == '-' || r == '_' || unicode.IsSpace(r)
	})
}

// distance is the optimal string alignment distance between a and b.
func distance(a, b []rune) int {
	costs := make([][]int, len(a)+1)
	for i := range costs {
		costs[i] = make([]int, len(b)+1)
		for j := range costs[i] {
			switch {
			case i == 0 || j == 0:
				costs[i][j] = i + j
			case a[i-1] == b[j-1]:
				costs[i][j] = costs[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]: // two letters are swapped
				costs[i][j] = 1 + min(costs[i-1][j], costs[i][j-1], costs[i-1][j-1], costs[i-2][j-2])
			default:
				costs[i][j] = 1 + min(costs[i-1][j], costs[i][j-1], costs[i-1][j-1])
			}
		}
	}
	return costs[len(a)][len(b)]
}
