package panics

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// level is the severity of a log entry.
type level int

const (
	// noLevel is that of text that did not go through a logger.
	noLevel level = iota
	infoLevel
	warningLevel
	errorLevel
)

const levelNames = `TRACE|DEBUG|FINE|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL`

// In lower case, a level's name could be a word of the message.
var levelPattern = regexp.MustCompile(`\b(` + levelNames + `)\b|(?:\[|level=)((?i:` + levelNames + `))\b`)

// lastEntry returns the level of the header's last log entry, and its text from there on.
// If no line has a level, it returns the whole header.
func lastEntry(header []string) (level, string) {
	for i, text := range slices.Backward(header) {
		match := levelPattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		entry := strings.Join(header[i:], "\n")
		switch strings.ToUpper(cmp.Or(match[1], match[2])) {
		case "ERROR", "SEVERE", "CRITICAL", "FATAL":
			return errorLevel, entry
		case "WARN", "WARNING":
			return warningLevel, entry
		}
		return infoLevel, entry
	}
	return noLevel, strings.Join(header, "\n")
}
