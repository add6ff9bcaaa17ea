package input

import (
	"strings"
	"testing"
)

func TestUTF16IsDecoded(t *testing.T) {
	for name, data := range map[string]string{
		"little-endian with a mark": "\xff\xfea\x00\xe9\x00\x3d\xd8\x00\xde\r\x00\n\x00",
		"little-endian without":     "a\x00\xe9\x00\x3d\xd8\x00\xde\n\x00",
		"big-endian with a mark":    "\xfe\xff\x00a\x00\xe9\xd8\x3d\xde\x00\x00\n",
		"big-endian without":        "\x00a\x00\xe9\xd8\x3d\xde\x00\x00\n",
		"UTF-8 with a mark":         "\ufeffaé😀\n",
	} {
		if got := string(AsUTF8([]byte(data))); got != "aé😀\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTruncatedUTF16IsAMistake(t *testing.T) {
	_, err := ParseYAML("a.yaml", []byte("\xff\xfea\x00b"))
	if err == nil || !strings.Contains(err.Error(), "a.yaml: the file is UTF-16 but ends in half a character") {
		t.Errorf("got %v", err)
	}
}
