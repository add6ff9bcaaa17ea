package vary

import (
	"regexp/syntax"
	"strings"
)

// maxLength bounds the strings that are made up to reach a minimum length.
const maxLength = 256

// stringsByShape proposes strings from a field's pattern and lengths, for when none that suits its name is valid.
func stringsByShape(f *field, bad bool) []candidate {
	length := 1
	if f.schema.MinLength != nil {
		length = int(min(max(*f.schema.MinLength, 1), maxLength))
	}
	pattern, err := syntax.Parse(f.schema.Pattern, syntax.Perl)
	if err != nil || f.schema.Pattern == "" {
		return []candidate{{value: strings.Repeat("v", length), bad: bad, rank: 1}}
	}
	var proposed []candidate
	for _, repeats := range []int{length - 1, length} {
		for choice := range 2 {
			if text := match(pattern, repeats, choice); text != "" {
				proposed = append(proposed, candidate{value: text, bad: bad, rank: 1})
			}
		}
	}
	return proposed
}

// match returns a string that is likely to match. It repeats what it may so many times, and takes that choice of alternatives.
func match(pattern *syntax.Regexp, repeats, choice int) string {
	repeat := func(least, most int) string {
		count := max(least, repeats)
		if most >= 0 {
			count = min(count, most)
		}
		return strings.Repeat(match(pattern.Sub[0], min(repeats, 1), choice), count)
	}
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpCharClass:
		return member(pattern.Rune, choice)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "v"
	case syntax.OpAlternate:
		return match(pattern.Sub[choice%len(pattern.Sub)], repeats, choice)
	case syntax.OpStar:
		return repeat(0, -1)
	case syntax.OpPlus:
		return repeat(1, -1)
	case syntax.OpQuest:
		return repeat(0, 1)
	case syntax.OpRepeat:
		return repeat(pattern.Min, pattern.Max)
	default:
		var text strings.Builder
		for _, part := range pattern.Sub {
			text.WriteString(match(part, repeats, choice))
		}
		return text.String()
	}
}

// member picks a readable character from a class, which is given as pairs of first and last characters.
func member(ranges []rune, choice int) string {
	for _, r := range "ab12AB"[choice:] {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] {
				return string(r)
			}
		}
	}
	if len(ranges) == 0 {
		return ""
	}
	return string(ranges[0])
}
