package command

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	xmlDeclaration     = regexp.MustCompile(`<\?xml\s[^>\n]*\?>`)
	otherEncoding      = regexp.MustCompile(`^\s*<\?xml\s[^>]*encoding=["'][^uU]`)
	characterReference = regexp.MustCompile(`&#(x[0-9a-fA-F]+|[0-9]+);`)
)

// repairXML returns a report as UTF-8 without the characters that XML forbids. Many
// tools copy a test's output into their report as it is, with its colours and raw bytes.
func repairXML(data []byte) string {
	// A byte order mark overrides the encoding that the file declares.
	if decoded, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), data); err == nil {
		data = decoded
	}
	if otherEncoding.Match(data) && !utf8.Valid(data) {
		data, _ = charmap.Windows1252.NewDecoder().Bytes(data) // Every byte has a meaning in it.
	}
	text := xmlDeclaration.ReplaceAllString(string(data), "")
	text = characterReference.ReplaceAllStringFunc(text, func(reference string) string {
		digits, base := strings.Trim(reference, "&#;"), 10
		if hex, isHex := strings.CutPrefix(digits, "x"); isHex {
			digits, base = hex, 16
		}
		code, _ := strconv.ParseInt(digits, base, 32)
		if isAllowedInXML(rune(code)) {
			return reference
		}
		return string(rune(code))
	})
	return strings.Map(func(r rune) rune {
		if isAllowedInXML(r) {
			return r
		}
		return utf8.RuneError
	}, withoutEscapes(text))
}

func isAllowedInXML(r rune) bool {
	return r == '\t' || r == '\n' || r == '\r' || r >= ' ' && utf8.ValidRune(r) && r != 0xFFFE && r != 0xFFFF
}
