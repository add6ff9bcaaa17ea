package secret

import (
	"regexp"
	"strings"
)

// contextLength is how much of the text on either side of a match says what it is.
const contextLength = 48

var (
	// passwordBefore matches what introduces a password.
	passwordBefore = regexp.MustCompile(`(?i)((pass(word|wd|phrase)?|pwd|pin|token|secret)\\?["']?\s*[=:]\s*|` +
		`password\s+(is\s+)?|(^|\s)(-p ?|(-u|--user)[ =]\S+:))\\?["']?$`)
	// userBefore matches what precedes one in a connection string, where "@" follows it.
	userBefore = regexp.MustCompile(`[\w/][:/]$`)
	// nameBefore and nameAfter match the rest of a longer name, path or image reference.
	nameBefore = regexp.MustCompile(`([[:alnum:]][._-]?|[\w.]/)$`)
	nameAfter  = regexp.MustCompile(`^([._/-]?[[:alnum:]]|:(v?\d|latest\b|//)|@sha256:)`)
	wordAfter  = regexp.MustCompile(`^([[:alnum:]]|@sha256:)`)
	colour     = regexp.MustCompile(`\x1b\[[\d;]*m$`)
)

// span is a range of bytes in the original text.
type span struct{ from, to int }

// search returns where the forms occur in a view, with or without white space within them.
func (s *Set) search(v view) []span {
	var spans []span
	squeezed := squeeze(v.text)
	at := -1
	for i := 0; i+prefixLength <= len(squeezed); i++ {
		at = skipNonSpace(v.text, at+1, 1) - 1
		for _, f := range s.forms[prefix(squeezed[i:])] {
			if !strings.HasPrefix(squeezed[i:], f.text) {
				continue
			}
			end := skipNonSpace(v.text, at, len(f.text))
			if f.scope.includes(v.text[:at], v.text[end:]) && !insideMask(v.text, at, end-at) {
				spans = append(spans, span{v.origin(at), v.origin(end)})
			}
		}
	}
	return spans
}

// skipNonSpace returns the position after the next count bytes that are not white space.
func skipNonSpace(text string, at, count int) int {
	for ; count > 0; at++ {
		if !isSpace(text[at]) {
			count--
		}
	}
	return at
}

// includes reports whether a match between two texts is within the scope.
func (s scope) includes(before, after string) bool {
	if s == anywhere {
		return true
	}
	if s == wholeLine {
		return strings.HasPrefix(before, " ") && strings.TrimSpace(before) == "" && strings.Trim(after, "\"'\r\n") == ""
	}
	before = colour.ReplaceAllString(before[max(0, len(before)-contextLength):], "")
	after = after[:min(len(after), contextLength)]
	isPassword := passwordBefore.MatchString(before) || userBefore.MatchString(before) && strings.HasPrefix(after, "@")
	if isPassword && !wordAfter.MatchString(after) {
		return true
	}
	return s == standalone && !nameBefore.MatchString(before) && !nameAfter.MatchString(after)
}

// insideMask reports whether a match is part of Masked itself, as the value "secret" would be.
func insideMask(text string, at, length int) bool {
	return at > 0 && length < len(Masked) && strings.HasPrefix(text[at-1:], Masked)
}
