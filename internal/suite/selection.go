package suite

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Filter chooses tests by label and name. Its nil parts choose all.
type Filter struct {
	Labels           labels.Selector
	Include, Exclude *Pattern
}

// Selects reports whether a test with these labels, known by any of these names, is chosen.
func (f Filter) Selects(testLabels map[string]string, names ...string) bool {
	return (f.Labels == nil || f.Labels.Matches(labels.Set(testLabels))) &&
		(f.Include == nil || f.Include.matches(names, true)) &&
		(f.Exclude == nil || !f.Exclude.matches(names, false))
}

// Pattern is a regular expression for tests' names. Chainsaw hands its own to
// `go test -run`, under a parent named "chainsaw", so an alternative that starts
// with such a level is matched level by level.
type Pattern struct{ alternatives []alternative }

type alternative struct {
	whole *regexp.Regexp
	// levels is nil unless the first level is Chainsaw's.
	levels []*regexp.Regexp
}

const parentTest = "chainsaw"

// ParsePattern returns nil for an empty text.
func ParsePattern(text string) (*Pattern, error) {
	if text == "" {
		return nil, nil
	}
	whole, err := regexp.Compile(text)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	var pattern Pattern
	for _, part := range splitOutsideBrackets(text, '|') {
		if levels := chainsawLevels(part); levels != nil {
			pattern.alternatives = append(pattern.alternatives, alternative{levels: levels})
		}
	}
	pattern.alternatives = append(pattern.alternatives, alternative{whole: whole})
	return &pattern, nil
}

// chainsawLevels returns the patterns for the levels beneath Chainsaw's parent test, or nil if text does not start with that.
func chainsawLevels(text string) []*regexp.Regexp {
	var levels []*regexp.Regexp
	for _, part := range splitOutsideBrackets(text, '/') {
		level, err := regexp.Compile(part)
		if err != nil {
			return nil
		}
		levels = append(levels, level)
	}
	if !levels[0].MatchString(parentTest) || len(levels) == 1 && strings.Trim(text, "^$") != parentTest {
		return nil
	}
	return levels[1:]
}

// matches accepts a name with fewer levels than the pattern only if allowPrefix is set.
func (p *Pattern) matches(names []string, allowPrefix bool) bool {
	return slices.ContainsFunc(p.alternatives, func(a alternative) bool {
		if a.levels == nil {
			return slices.ContainsFunc(names, a.whole.MatchString)
		}
		parts := strings.Split(names[0], "/")
		for i, part := range parts[:min(len(parts), len(a.levels))] {
			if !a.levels[i].MatchString(part) {
				return false
			}
		}
		return allowPrefix || len(parts) >= len(a.levels)
	})
}

func splitOutsideBrackets(text string, separator byte) []string {
	var parts []string
	start, depth, inClass := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case inClass:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth == 0:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	return append(parts, text[start:])
}
