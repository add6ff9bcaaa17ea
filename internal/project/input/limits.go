package input

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// The limits are far above real use; docs/reference/configuration.md states them.
const (
	maxFileSize = 32 << 20
	// maxValues bounds a file's keys and list items. Each takes hundreds of bytes once it is parsed, however short it is.
	maxValues = 1_000_000
	maxDepth  = 500
	// maxLevels bounds the sum of all values' depths, which is their indentation when Helm or kustomize writes them again.
	maxLevels = 50_000_000
	// maxAliased bounds the values that a file's aliases stand for. Text counts
	// as one more for each bytesPerValue.
	maxAliased    = 1_000_000
	bytesPerValue = 64
	// Kustomize compares each key of a mapping with all the others, and takes 2 KB for each value of the object that it writes.
	maxKustomizeKeys   = 10_000
	maxKustomizeValues = 400_000
)

func overLimit(at Position, format string, args ...any) error {
	return &Error{Position: at, Message: fmt.Sprintf(format, args...), overLimit: true}
}

func tooLarge(file string) error {
	return overLimit(Position{File: file}, "the file is larger than the limit of %d MiB; split it", maxFileSize>>20)
}

func tooDeep(at Position) error {
	return overLimit(at, "values are nested more than the limit of %d levels deep; flatten them", maxDepth)
}

func tooManyAliased(at Position) error {
	return overLimit(at, "aliases expand to more than the limit of %d values or %d MB; use fewer, or split the file",
		maxAliased, maxAliased*bytesPerValue/1_000_000)
}

func tooLargeForKustomize(at Position, limit int, parts string) error {
	return overLimit(at, `this has more than the %d %s that kustomize can cope with; split it, or list the file under "manifests"`,
		limit, parts)
}

// CheckLimits is for text that Helm or kustomize is about to parse. It fails only if that would take
// too much time or memory, and leaves every other mistake to them.
func (r Reader) CheckLimits(file string, data []byte) error {
	if len(data) > maxFileSize {
		return tooLarge(file)
	}
	text := AsUTF8(data)
	values, err := countValues(file, text)
	if err != nil {
		return err
	}
	if !MayHaveAnchors(text) && (!r.ForKustomize || values <= maxKustomizeKeys) {
		return nil
	}
	r.Warn = func(error) {}
	check := r.newChecker(file)
	roots, _ := parse(text) // They too read no further than a syntax error.
	for _, root := range roots {
		_, err := check.walk(root, 0)
		if mistake, isInput := errors.AsType[*Error](err); isInput && mistake.overLimit {
			return err
		}
	}
	return nil
}

// MayHaveAnchors reports whether text has something like a YAML anchor, or a template of one.
func MayHaveAnchors(text []byte) bool {
	for i := 0; ; i++ {
		next := bytes.IndexByte(text[i:], '&')
		if next < 0 {
			return false
		}
		i += next
		if (startsToken(text, i) || text[i-1] == '}') && !endsToken(text, i) && text[i+1] != '&' {
			return true
		}
	}
}

// countValues estimates the keys and list items in text from its punctuation, and refuses too many.
// The parser cannot be stopped once it has begun a document.
func countValues(file string, text []byte) (int, error) {
	var count valueCount
	at := Position{File: file}
	blockIndent := -1 // that of the line which began a block of text, while inside one
	for line := range bytes.Lines(text) {
		at.Line++
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		if blockIndent >= 0 && (indent > blockIndent || len(bytes.TrimSpace(content)) == 0) {
			continue
		}
		blockIndent = -1
		if header := blockHeader(content); header != nil {
			blockIndent = indent + len(header[1])
		}
		count.addLine(content)
		if count.values > maxValues {
			return 0, overLimit(at, "the file has more than the limit of %d keys and list items; split it", maxValues)
		}
	}
	return count.values, nil
}

// blockStart matches a line that begins a block of text. Its group is the dashes before a key.
var blockStart = regexp.MustCompile(`^(?:((?:- +)*)[^#]*: +|(?:- +)+)[|>][-+0-9]*\s*$`)

func blockHeader(line []byte) [][]byte {
	if end := line[max(len(line)-5, 0):]; bytes.ContainsAny(end, "|>") {
		return blockStart.FindSubmatch(line)
	}
	return nil
}

type valueCount struct {
	values int
	// brackets is the number that are open. Commas part values only within them.
	brackets int
}

func (c *valueCount) addLine(line []byte) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '"', '\'':
			i = endOfQuote(line, i)
		case '#':
			if i == 0 || line[i-1] == ' ' {
				return
			}
		default:
			c.addPunctuation(line, i)
		}
	}
}

func (c *valueCount) addPunctuation(line []byte, i int) {
	switch line[i] {
	case '[', '{':
		if startsToken(line, i) {
			c.brackets++
			c.values++
		}
	case ']', '}':
		c.brackets = max(c.brackets-1, 0)
	case ',':
		if c.brackets > 0 {
			c.values++
		}
	case ':', '-', '?':
		if endsToken(line, i) && (c.brackets == 0 || !isJSONKey(line, i)) {
			c.values++
		}
	}
}

// isJSONKey reports whether the colon at i follows a quoted key, which its comma has counted already.
func isJSONKey(line []byte, i int) bool { return i > 0 && line[i-1] == '"' }

// endOfQuote returns the index of the quote that closes the one at start, or start if that opens no text on this line.
func endOfQuote(line []byte, start int) int {
	if !startsToken(line, start) {
		return start
	}
	for i := start + 1; i < len(line); i++ {
		if line[i] == line[start] {
			return i
		}
		if line[i] == '\\' && line[start] == '"' {
			i++
		}
	}
	return start
}

func startsToken(text []byte, i int) bool {
	return i == 0 || bytes.IndexByte([]byte(" \t\r\n[{,:"), text[i-1]) >= 0
}

func endsToken(text []byte, i int) bool {
	return i+1 == len(text) || bytes.IndexByte([]byte(" \t\r\n"), text[i+1]) >= 0
}
