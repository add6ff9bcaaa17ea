package secret

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxQuoting is how many layers of quoting Mask sees through, as in JSON within a log line of JSON.
const maxQuoting = 3

var (
	// backslashEscape matches the escapes of JSON, YAML, Go and Python.
	backslashEscape = regexp.MustCompile(
		`(?s)\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|x[[:xdigit:]]{2}|.)`)
	percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

	namedEscapes = map[string]string{
		"0": "\x00", "a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v",
		"N": "\u0085", "_": "\u00a0", "L": "\u2028", "P": "\u2029",
	}
)

// view is a text with some of its encoding undone.
type view struct {
	text string
	// offsets has the position in the original of each byte of text, and then of its end. It is nil for the original.
	offsets []int
}

func (v view) origin(i int) int {
	if v.offsets == nil {
		return i
	}
	return v.offsets[i]
}

// viewsOf returns the text itself, and what it reads as without each layer of escapes.
func viewsOf(text string) []view {
	views := []view{{text: text}}
	for len(views) <= maxQuoting && strings.Contains(views[len(views)-1].text, `\`) {
		views = append(views, views[len(views)-1].decode(backslashEscape, unescape))
	}
	if last := views[len(views)-1]; strings.Contains(last.text, "%") {
		views = append(views, last.decode(percentEscape, func(escape string) string { return string([]byte{byte(hex(escape[1:]))}) }))
	}
	return views
}

func (v view) decode(escapes *regexp.Regexp, meaning func(string) string) view {
	var text strings.Builder
	offsets := make([]int, 0, len(v.text)+1)
	done := 0
	copyUpTo := func(end int) {
		text.WriteString(v.text[done:end])
		for i := done; i < end; i++ {
			offsets = append(offsets, v.origin(i))
		}
	}
	for _, at := range escapes.FindAllStringIndex(v.text, -1) {
		copyUpTo(at[0])
		decoded := meaning(v.text[at[0]:at[1]])
		text.WriteString(decoded)
		for range len(decoded) {
			offsets = append(offsets, v.origin(at[0]))
		}
		done = at[1]
	}
	copyUpTo(len(v.text))
	return view{text.String(), append(offsets, v.origin(len(v.text)))}
}

func unescape(escape string) string {
	body := escape[1:]
	if utf8.RuneCountInString(body) == 1 {
		if named, isNamed := namedEscapes[body]; isNamed {
			return named
		}
		return body
	}
	if high, low, isPair := strings.Cut(body[1:], `\u`); isPair {
		return string(utf16.DecodeRune(hex(high), hex(low)))
	}
	return string(hex(body[1:]))
}

// hex takes digits that a pattern has matched. Too large a number gives no valid character.
func hex(digits string) rune {
	number, _ := strconv.ParseInt(digits, 16, 32)
	return rune(number)
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

// squeeze returns a text without its white space, which folding, wrapping and indenting change.
func squeeze(text string) string {
	kept := make([]byte, 0, len(text))
	for i := range len(text) {
		if !isSpace(text[i]) {
			kept = append(kept, text[i])
		}
	}
	return string(kept)
}
