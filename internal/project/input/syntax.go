package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// These bound the files that are parsed repeatedly to find a mistake.
const (
	maxSearchedSize   = 2 << 20
	maxSearchedValues = 40_000
)

var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// syntaxError turns the parser's error into one at the offending line.
func syntaxError(file string, text []byte, values int, err error) error {
	if filepath.Ext(file) == ".json" {
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
			line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
			return Errorf(Position{File: file, Line: line}, "invalid JSON: %v", syntax)
		}
	}
	parts := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	problem := parts[2]
	if strings.HasPrefix(problem, "exceeded max depth") {
		return tooDeep(Position{File: file, Line: max(line, 1)})
	}
	lines := slices.Collect(bytes.Lines(text))
	if len(text) <= maxSearchedSize && values <= maxSearchedValues {
		line = firstBadLine(lines)
	}
	line = min(max(line, 1), len(lines))
	// The parser notices such a key only on the next line.
	for at := max(line-1, 1); at <= line; at++ {
		if bytes.Contains(lines[at-1], []byte(":\u00a0")) {
			return Errorf(Position{File: file, Line: at}, "a no-break space (U+00A0) follows the colon; replace it with an ordinary space")
		}
	}
	return Errorf(Position{File: file, Line: line}, "%s", explain(problem, string(lines[line-1])))
}

// firstBadLine finds the shortest run of lines that fails as the whole does.
// The parser itself names the start of the enclosing block, or no line at all.
func firstBadLine(lines [][]byte) int {
	failure := func(count int) string {
		// The blank line keeps the parser from taking line 0 for "unknown".
		if _, err := parse(append([]byte("\n"), bytes.Join(lines[:count], nil)...)); err != nil {
			return err.Error()
		}
		return ""
	}
	whole := failure(len(lines))
	return sort.Search(len(lines), func(count int) bool { return failure(count) == whole })
}

func explain(problem, line string) string {
	content := strings.TrimLeft(line, " \t-\u00a0")
	indentation := line[:len(line)-len(content)]
	switch {
	case strings.Contains(indentation, "\t"), strings.Contains(problem, "tab character"):
		return "a tab is used for indentation; YAML needs spaces"
	case strings.Contains(indentation, "\u00a0"):
		return noBreakSpace
	case strings.HasPrefix(line, "```"):
		return "this is a Markdown fence; remove it and its partner"
	case strings.HasPrefix(line, "<<<<<<<"):
		return "this is the marker of an unresolved merge conflict"
	}
	return "invalid YAML: " + problem + advice(problem)
}

func advice(problem string) string {
	switch problem {
	case "did not find expected key", "did not find expected '-' indicator":
		return "; check this line's indentation and quotes"
	case "mapping values are not allowed in this context":
		return `; check the indentation and the colon of the line above, and quote text that holds ": "`
	case "could not find expected ':'":
		return `; a key needs a colon and a space after it`
	case "found unexpected end of stream", "found unexpected document indicator":
		return "; a quote is not closed"
	case "found character that cannot start any token":
		return "; quote text that starts with @, % or `"
	case "found unknown escape character":
		return "; use single quotes around text with backslashes"
	}
	return ""
}
