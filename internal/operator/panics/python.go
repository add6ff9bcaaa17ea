package panics

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	tracebackTitle = "Traceback (most recent call last):"
	groupTitle     = "+ Exception Group " + tracebackTitle
)

var (
	pythonFrame   = regexp.MustCompile(`^  File "(.*)", line (\d+), in (.*)`)
	pythonLibrary = regexp.MustCompile(`/(site|dist)-packages/|/lib/python[\d.]+/|^<frozen `)
	pythonChain   = regexp.MustCompile(`^(During handling of the above exception|The above exception was the direct cause)`)

	// pythonUncaught matches the line that threading and multiprocessing print before a traceback.
	pythonUncaught = regexp.MustCompile(`^(Exception in thread .*|Process \S+):$`)
	// pythonEscaped matches what kopf, asyncio and web servers log when an exception escapes from the code that they called.
	pythonEscaped = regexp.MustCompile(`failed with an (exception|unrecoverable error)|due to an unexpected error|` +
		`exception was never retrieved|Exception in (callback|ASGI application)|Error handling request|Exception on /|` +
		`(?i:uncaught|unhandled)`)
	// pythonBug matches the counterparts of Go's run-time errors.
	pythonBug = regexp.MustCompile(`^(Assertion|Attribute|Index|Key|Name|Recursion|Type|UnboundLocal|ZeroDivision)Error$`)
	// pythonBenign matches the ways in which a program is told to stop, and a client that has hung up.
	pythonBenign = regexp.MustCompile(`(^|\.)(KeyboardInterrupt|SystemExit|CancelledError|BrokenPipeError|ConnectionResetError)$`)
)

// pythonTrace is a chain of tracebacks, of which the last is the exception that was raised.
type pythonTrace struct {
	lines   stack
	isGroup bool
	last    traceback
	// chained says that the next traceback belongs to this trace.
	chained bool
	// since counts the lines after the exception's. They may be more of its message, with a chained traceback still to come.
	since int
}

type traceback struct {
	outermostFunction, innermost, innermostOwn string
	exception                                  string
}

func startPythonTrace(text string) trace {
	title := strings.TrimSpace(text)
	if text != tracebackTitle && title != groupTitle {
		return nil
	}
	return &pythonTrace{lines: stack{text}, isGroup: title == groupTitle}
}

func (t *pythonTrace) add(text string) (taken, open bool) {
	switch {
	case t.chained && startPythonTrace(text) != nil:
		t.last, t.chained, t.since, t.isGroup = traceback{}, false, 0, text != tracebackTitle
	case t.last.exception == "":
		if !t.addToTraceback(text) {
			return false, false
		}
	case pythonChain.MatchString(text):
		t.chained = true
	case t.isGroup && t.since == 0 && strings.HasPrefix(text, "  "):
	default:
		t.since++
		return false, t.since < maxHeaderLines
	}
	t.lines.append(text)
	return true, true
}

// addToTraceback takes a line up to that of the exception, which is the first that is not indented.
func (t *pythonTrace) addToTraceback(text string) bool {
	if t.isGroup {
		text = strings.TrimPrefix(text, "  | ")
	}
	if frame := pythonFrame.FindStringSubmatch(text); frame != nil && len(text) <= maxStackLineLength {
		t.last.outermostFunction = cmp.Or(t.last.outermostFunction, frame[3])
		t.last.innermost = frame[1] + ":" + frame[2]
		if !pythonLibrary.MatchString(frame[1]) {
			t.last.innermostOwn = t.last.innermost
		}
	}
	if !strings.HasPrefix(text, " ") {
		t.last.exception = text
	}
	return text != ""
}

func (t *pythonTrace) result(header []string) (Panic, bool) {
	class, _, _ := strings.Cut(t.last.exception, ":")
	p := Panic{
		Exception: class, Message: t.last.exception,
		Place: cmp.Or(t.last.innermostOwn, t.last.innermost), Stack: t.lines.String(),
	}
	before := lastText(header)
	if class == "" || pythonBenign.MatchString(class) || strings.HasPrefix(before, "Exception ignored ") {
		return p, false
	}
	if pythonUncaught.MatchString(before) {
		return p, true
	}
	// A traceback starts at the frame that caught the exception, or at the program's first if none did.
	p.Fatal = t.last.outermostFunction == "<module>" || t.last.outermostFunction == "_run_module_as_main"
	severity, entry := lastEntry(header)
	if severity == errorLevel {
		return p, pythonEscaped.MatchString(entry) || pythonBug.MatchString(class)
	}
	return p, severity == noLevel
}
