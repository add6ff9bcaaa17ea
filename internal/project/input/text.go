package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\ufeff"

// normalize returns data as UTF-8 with Unix line ends and no byte order marks.
func normalize(file string, data []byte) ([]byte, error) {
	if utf16 := detectUTF16(data); utf16 != nil {
		if len(data)%2 != 0 {
			return nil, Errorf(Position{File: file}, "the file is UTF-16 but ends in half a character; save it as UTF-8")
		}
		decoded, err := utf16.NewDecoder().Bytes(data)
		if err != nil {
			return nil, Errorf(Position{File: file}, "the file is not valid UTF-16: %v; save it as UTF-8", err)
		}
		data = decoded
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	data = bytes.TrimLeft(data, byteOrderMark)
	// Files joined with cat keep their marks.
	data = bytes.ReplaceAll(data, []byte("\n"+byteOrderMark), []byte("\n"))
	if err := checkCharacters(file, data); err != nil {
		return nil, err
	}
	return rewriteJSONEscapes(data), nil
}

// AsUTF8 returns a file's text for a reader that knows neither UTF-16 nor byte
// order marks. It returns data itself if that has neither, or is not text.
func AsUTF8(data []byte) []byte {
	if detectUTF16(data) == nil && !bytes.Contains(data, []byte(byteOrderMark)) {
		return data
	}
	if text, err := normalize("", data); err == nil {
		return text
	}
	return data
}

// detectUTF16 recognises UTF-16 by its byte order mark, or by an ASCII first character. It returns nil for other text.
func detectUTF16(data []byte) encoding.Encoding {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return xunicode.UTF16(xunicode.LittleEndian, xunicode.IgnoreBOM)
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return xunicode.UTF16(xunicode.BigEndian, xunicode.IgnoreBOM)
	}
	return nil
}

// checkCharacters gives a position to what the parser would refuse without one.
func checkCharacters(file string, text []byte) error {
	at := Position{File: file, Line: 1, Column: 1}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == utf8.RuneError && size == 1:
			return Errorf(at, "the byte 0x%02X is not UTF-8; save the file as UTF-8", text[0])
		case r == '\n':
			at.Line, at.Column = at.Line+1, 0
		case unicode.IsControl(r) && r != '\t' && r != '\u0085':
			return Errorf(at, "the control character %U is not allowed; remove it, and save the file as UTF-8 text", r)
		}
		at.Column++
		text = text[size:]
	}
	return nil
}

var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\.`)

// rewriteJSONEscapes replaces the two escapes of JSON that the YAML parser
// lacks: \/ and surrogate pairs.
func rewriteJSONEscapes(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\`)) || !json.Valid(text) {
		return text
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		if escape[1] != '/' && len(escape) == 2 {
			return escape
		}
		var character string
		if json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}
