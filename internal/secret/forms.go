package secret

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// Shorter values, such as "true" or "5432", would mask ordinary text. They are masked only where they stand as a password.
	shortestValue = 6
	// A line or a few words of a longer value may be printed alone.
	shortestPiece = 20
	// A larger value, such as a Helm release, is recognised only whole and by its own lines.
	largestSplitValue = 64 << 10
)

var (
	// credentialKey matches the names of passwords and their like, and locationKey those among them that only say where one is.
	credentialKey = regexp.MustCompile(
		`(?i)passw|passphrase|secret|token|credential|(api|access|private|[._-])key$|(^|[._-])(pass|pwd|pin|auth)$`)
	locationKey = regexp.MustCompile(`(?i)^existing|(name|namespace|file|path|dir|url|uri|ref|type)$`)
	// addressKey and nameKey match the keys that connection Secrets have beside a password.
	addressKey = regexp.MustCompile(
		`(?i)(^|[._-])(type|provider|driver|engine|scheme|protocol|host(name)?|port|namespace|region|database|db(name)?|` +
			`kind|apiVersion)$`)
	nameKey = regexp.MustCompile(`(?i)(user|name|login)$`)

	address = regexp.MustCompile(`^[a-z0-9][a-z0-9./-]*$`)
	word    = regexp.MustCompile(`^[A-Za-z][a-z]{3,14}$`)
	// Five consonants in a row give random letters away.
	unpronounceable = regexp.MustCompile(`(?i)[^aeiouy]{5}`)
	switchValue     = regexp.MustCompile(`(?i)^(true|false|null|none|enabled|disabled)$`)

	assignment  = regexp.MustCompile(`([\w.-]+)["']?[ \t]*[=:][ \t]*("[^"\n]*"|'[^'\n]*'|[^\s"'{\[][^\s,;&]*)`)
	settingLine = regexp.MustCompile(`^(?:export )?[\w.-]+ *= *[^\s=]`)
	yamlLine    = regexp.MustCompile(`^(?:- )?([\w.-]+): +(\S+)$`)
	urlPassword = regexp.MustCompile(`(://[^\s:/@]*:)([^\s/@]+)@`)
)

// scope says where a form counts as the secret.
type scope int

const (
	anywhere scope = iota
	// standalone is for a plain word, which may also be part of the name of an image or a pod.
	standalone
	// asPassword is for a value that is too short to tell from other text.
	asPassword
	// wholeLine is for the last words of a value, which folding may leave on a line of their own.
	wholeLine
)

// form is a spelling of a secret value, or of a part of one.
type form struct {
	text  string
	scope scope
}

func isWord(value string) bool { return word.MatchString(value) && !unpronounceable.MatchString(value) }

func isCredential(key string) bool {
	return credentialKey.MatchString(key) && !locationKey.MatchString(key)
}

// isPublic reports whether a value only says what to connect to, or as whom.
func isPublic(key, value string) bool {
	if isCredential(key) {
		return false
	}
	return addressKey.MatchString(key) && address.MatchString(value) || nameKey.MatchString(key) && isWord(value)
}

// formsOf returns the forms in which the value of a key may turn up in output. Escapes and
// line breaks need none of their own, since Mask sees through them.
func formsOf(key, value string) []form {
	forms := inBase64(value)
	trimmed := strings.TrimSpace(value)
	if isPublic(key, trimmed) {
		return forms
	}
	forms = append(forms, inText(key, trimmed)...)
	if !utf8.ValidString(value) {
		return forms
	}
	for line := range strings.Lines(trimmed) {
		forms = append(forms, ofLine(strings.TrimSpace(line))...)
	}
	if len(value) > largestSplitValue {
		return forms
	}
	for _, match := range assignment.FindAllStringSubmatch(value, -1) {
		if inner := strings.Trim(match[2], `"'`); isCredential(match[1]) && !switchValue.MatchString(inner) {
			forms = append(forms, inText(match[1], inner)...)
		}
	}
	for _, match := range urlPassword.FindAllStringSubmatch(value, -1) {
		forms = append(forms, inText("password", match[2])...)
	}
	return forms
}

func inText(key, value string) []form {
	switch {
	case len(value) < shortestValue && isCredential(key):
		return []form{{value, asPassword}}
	case len(value) < shortestValue:
		return nil
	case isWord(value):
		return []form{{value, standalone}}
	}
	quoted := strconv.Quote(value)
	return []form{
		{value, anywhere},
		{quoted[1 : len(quoted)-1], anywhere},            // Go's \x is a byte.
		{asLatin1(value), anywhere},                      // So it is in Python's bytes, while Mask reads it as a character.
		{strings.ReplaceAll(value, "'", "''"), anywhere}, // YAML in single quotes
		{strings.ReplaceAll(value, " ", "+"), anywhere},  // a URL's query
	}
}

func asLatin1(value string) string {
	var text strings.Builder
	for i := range len(value) {
		text.WriteRune(rune(value[i]))
	}
	return text.String()
}

// ofLine returns the forms of one line of a file.
func ofLine(line string) []form {
	if pair := yamlLine.FindStringSubmatch(line); pair != nil && isPublic(pair[1], pair[2]) {
		return nil
	}
	isPEMBoundary := strings.HasPrefix(line, "-----")
	switch {
	case len(line) >= shortestPiece && !isPEMBoundary:
		return append(inText("", line), foldedPieces(line)...)
	case len(line) >= shortestValue && settingLine.MatchString(line):
		return []form{{line, standalone}}
	}
	return nil
}

// foldedPieces returns each shortest run of words that is long enough to mask. YAML folds
// a line at its spaces, and a command's output is masked line by line.
func foldedPieces(line string) []form {
	if len(line) > largestSplitValue {
		return nil
	}
	var forms []form
	words := strings.Fields(line)
	for start := range words {
		piece := ""
		for _, next := range words[start:] {
			piece += next
			if len(piece) >= shortestPiece {
				forms = append(forms, form{piece, anywhere})
				break
			}
		}
		if len(piece) < shortestPiece {
			forms = append(forms, form{piece, wholeLine})
		}
	}
	return forms
}

func inBase64(value string) []form {
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	spellings := []string{encoded}
	if len(value) <= largestSplitValue {
		// These are the widths of openssl and of base64(1).
		for _, width := range []int{64, 76} {
			for line := range slices.Chunk([]byte(encoded), width) {
				spellings = append(spellings, string(line))
			}
		}
		spellings = append(spellings, withinBase64(strings.TrimSpace(value))...)
	}
	var forms []form
	for _, spelling := range spellings {
		if len(spelling) >= shortestValue {
			forms = append(forms, form{spelling, anywhere})
		}
	}
	return forms
}

// withinBase64 returns the characters that a value alone decides when it is encoded as part
// of a longer text, such as USER:PASSWORD. They depend on its offset, modulo 3.
func withinBase64(value string) []string {
	if len(value) < shortestValue {
		return nil
	}
	var spellings []string
	for offset := range 3 {
		padded := append(make([]byte, offset), value...)
		from, to := (offset*8+5)/6, len(padded)*8/6
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			spellings = append(spellings, encoding.EncodeToString(padded)[from:to])
		}
	}
	return spellings
}
