// Package stacktrace finds the stack traces of Go, zap, Python and Java in text.
package stacktrace

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	goroutine  = regexp.MustCompile(`^\s*goroutine \d+ (gp=.* )?\[.*\]:$`)
	goFunction = regexp.MustCompile(`^\s*(created by )?(panic|\S+\.\S+)(\(.*\))?( in goroutine \d+)?$`)
	goFile     = regexp.MustCompile(`^\s+\S.*\.(go|s):\d+( \+0x[0-9a-f]+.*)?$`)
	traceback  = regexp.MustCompile(`^\s*Traceback \(most recent call last\):$`)
	pythonFile = regexp.MustCompile(`^\s+File ".*", line \d+`)
	javaFrame  = regexp.MustCompile(`^\s+(at \S+\(.*\)( ~?\[.*\])?|\.\.\. \d+ (more|common frames omitted))$`)
	// javaHeading is the exception that a logger prints beneath its message, or the cause of another.
	javaHeading = regexp.MustCompile(`^\s*((Caused by|Suppressed): .*|(\w+\.)+[A-Z][\w$]*(: .*)?)$`)
	// filler is what runtimes print between a message and its trace, or between two traces.
	filler = regexp.MustCompile(`^\s*($|\[signal |During handling of the|The above exception|\.\.\..*frames elided)|^\s+panic: `)
	// quoted is a string as JSON and logfmt write it.
	quoted = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)
)

// Part is a piece of a text.
type Part struct {
	Text    string
	IsTrace bool
}

// Split cuts text into its traces and what is around them. The lines that say what went wrong are not part
// of a trace. A trace in a quoted field of a structured log line is unquoted; otherwise the parts add up to text.
func Split(text string) []Part {
	if !strings.Contains(text, "\n") {
		return splitFields(text)
	}
	var parts []Part
	inTrace := markTraces(strings.Split(text, "\n"))
	lines := strings.SplitAfter(text, "\n")
	start := 0
	for end := 1; end <= len(lines); end++ {
		if end < len(lines) && inTrace[end] == inTrace[start] {
			continue
		}
		piece := strings.Join(lines[start:end], "")
		if inTrace[start] {
			parts = append(parts, Part{Text: piece, IsTrace: true})
		} else {
			parts = append(parts, splitFields(piece)...)
		}
		start = end
	}
	return parts
}

// splitFields finds the traces that are written on one line, with their newlines escaped.
func splitFields(text string) []Part {
	var parts []Part
	start := 0
	if strings.Contains(text, `\n`) {
		for _, span := range quoted.FindAllStringIndex(text, -1) {
			value, err := strconv.Unquote(text[span[0]:span[1]])
			if err != nil || !strings.Contains(value, "\n") {
				continue
			}
			if inner := Split(value); len(inner) > 1 || inner[0].IsTrace {
				parts = append(append(parts, Part{Text: text[start : span[0]+1]}), inner...)
				start = span[1] - 1
			}
		}
	}
	if start < len(text) {
		parts = append(parts, Part{Text: text[start:]})
	}
	return parts
}

// Continues reports, for each line of a log, whether it belongs with the line before because of a trace.
func Continues(lines []string) []bool {
	inTrace := markTraces(lines)
	continues := make([]bool, len(lines))
	inPython := false
	for i, line := range lines {
		continues[i] = inTrace[i]
		if !inTrace[i] && i > 0 && inTrace[i-1] {
			// Python names the exception last, and klog closes a value of several lines with ">".
			continues[i] = inPython || strings.HasPrefix(line, " >")
		}
		inPython = inTrace[i] && (inPython || traceback.MatchString(line))
	}
	for i := len(lines) - 2; i >= 0; i-- {
		if !continues[i] && continues[i+1] {
			continues[i] = filler.MatchString(lines[i]) || javaHeading.MatchString(lines[i]) && javaFrame.MatchString(lines[i+1])
		}
	}
	return continues
}

// markTraces reports for each line whether it is a frame, or the heading of some.
func markTraces(lines []string) []bool {
	marked := make([]bool, len(lines))
	// pythonIndent is that of the Python frame whose source lines may follow, or 0.
	pythonIndent := 0
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if pythonIndent > 0 && (indent > pythonIndent || strings.HasPrefix(line[indent:], "[Previous line repeated")) {
			marked[i] = true
			continue
		}
		pythonIndent = 0
		switch {
		case pythonFile.MatchString(line):
			marked[i], pythonIndent = true, indent
		case i > 0 && goFile.MatchString(line) && goFunction.MatchString(lines[i-1]):
			marked[i-1], marked[i] = true, true
		case goroutine.MatchString(line):
			marked[i] = true
			// A dump of all goroutines has a blank line between them.
			if i > 1 && marked[i-2] && strings.TrimSpace(lines[i-1]) == "" {
				marked[i-1] = true
			}
		default:
			marked[i] = traceback.MatchString(line) || javaFrame.MatchString(line)
		}
	}
	return marked
}
