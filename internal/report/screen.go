package report

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
)

// The styles, as SGR codes.
const (
	faint  = "2"
	red    = "1;31"
	green  = "32"
	yellow = "33"
)

var escapes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// screen is a stream and what it can show.
type screen struct {
	io.Writer
	live, colour bool
}

func newScreen(w io.Writer, getenv func(string) string) screen {
	file, isFile := w.(*os.File)
	live := isFile && term.IsTerminal(int(file.Fd())) && getenv("TERM") != "dumb"
	return screen{Writer: w, live: live, colour: live && getenv("NO_COLOR") == ""}
}

func (s screen) width() int {
	if file, isFile := s.Writer.(*os.File); isFile {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 1 {
			return width
		}
	}
	return 80
}

func (s screen) paint(style, text string) string {
	if !s.colour {
		return plain(text)
	}
	return "\x1b[" + style + "m" + plain(text) + "\x1b[0m"
}

// plain removes escape sequences and control characters, so that users' text cannot control the terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, escapes.ReplaceAllString(text, ""))
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()), ".0") + "s"
	}
	return d.Round(time.Second).String()
}
