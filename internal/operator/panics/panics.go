// Package panics finds Go panics, and the uncaught exceptions of Python and Java, in a
// program's log. It goes by their stack traces, so the word "panic" in a message is not one.
package panics

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// maxHeaderLines is how far before a stack trace its message may begin.
	maxHeaderLines = 16
	// A longer stack trace loses its middle.
	maxStackLines = 400
	// A longer line of a stack trace is replaced with its size, since a secret that was cut in two could not be masked.
	maxStackLineLength = 4 << 10
	maxMessageLength   = 16 << 10
	// Lines that reach the log further apart than entryGap were not written as one entry.
	entryGap = 250 * time.Millisecond
)

// Panic is a panic or an uncaught exception. Its texts may hold secrets.
type Panic struct {
	// Time is that of the stack trace's first line.
	Time time.Time
	// Exception is the exception's class. It is empty for a panic of Go.
	Exception string
	// Message is one line. An exception's begins with its class.
	Message string
	// Place is FILE:LINE of the innermost frame, preferring the program's own code to libraries. It may be empty.
	Place string
	Stack string
	// Fatal says that nothing recovered, so the process has probably ended.
	Fatal bool

	goroutine string
	// depth counts the calls of panic that are under way.
	depth int
}

// Key is the same for each occurrence of one bug. It leaves out the message where it can, since that often names an object.
func (p Panic) Key() string {
	if p.Place == "" {
		return p.Message
	}
	return p.Exception + " " + p.Place
}

// supersedes reports whether p is a later report of the same occurrence, as when a handler logs a panic and panics again.
func (p Panic) supersedes(earlier Panic) bool {
	switch {
	case earlier.Stack == "":
		return p.Stack != "" && p.Message == earlier.Message
	case earlier.Fatal || p.Key() != earlier.Key():
		return false
	case p.Exception != "":
		return p.Fatal && p.Time.Sub(earlier.Time) <= entryGap
	}
	return p.goroutine == earlier.goroutine && p.depth > earlier.depth
}

// Find returns the panics in a log whose lines have no timestamps from the kubelet.
func Find(log string) []Panic {
	var found []Panic
	scanner := NewScanner(func(p Panic) { found = append(found, p) })
	for text := range strings.Lines(log) {
		scanner.Scan(time.Time{}, strings.TrimRight(text, "\r\n"))
	}
	scanner.Flush()
	return found
}

// trace is a stack trace of one language that is being read.
type trace interface {
	// add reports whether the line is part of the trace, and whether a later one still may be.
	add(text string) (taken, open bool)
	// result returns false for a trace that shows no panic. The header has the lines before the trace.
	result(header []string) (Panic, bool)
}

// startTrace returns nil unless the line is the first of a stack trace.
func startTrace(text string) trace {
	for _, start := range []func(string) trace{startGoTrace, startPythonTrace, startJavaTrace} {
		if t := start(text); t != nil {
			return t
		}
	}
	return nil
}

type line struct {
	written time.Time
	text    string
}

// Scanner reads one container's log line by line, in bounded memory. It is not safe for concurrent use.
type Scanner struct {
	found func(Panic)
	// recent has the last lines since the previous trace.
	recent []line

	trace  trace
	header []string
	began  time.Time

	// held waits for the next panic, which may supersede it.
	held *Panic
	// logsStacks says that the program logs the stacks of the panics that it recovers from.
	logsStacks bool
}

// NewScanner returns a Scanner that calls found for each occurrence. The latest is held back until Flush.
func NewScanner(found func(Panic)) *Scanner { return &Scanner{found: found} }

// Scan takes the next line, without its line break. The time may be zero.
func (s *Scanner) Scan(written time.Time, text string) {
	if s.trace != nil {
		taken, open := s.trace.add(text)
		if taken {
			s.recent = s.recent[:0]
			return
		}
		if !open {
			s.endTrace()
		}
	}
	if next := startTrace(text); next != nil {
		s.endTrace()
		s.trace, s.header, s.began = next, s.takeHeader(written), written
		return
	}
	if p, ok := s.parseEntry(text); ok {
		s.endTrace()
		s.hold(p, written)
		s.recent = s.recent[:0]
		return
	}
	if len(s.recent) == maxHeaderLines {
		s.recent = slices.Delete(s.recent, 0, 1)
	}
	s.recent = append(s.recent, line{written, text})
}

// Flush reports what has been held back. Call it at the end of the log.
func (s *Scanner) Flush() {
	s.endTrace()
	if s.held != nil {
		s.found(*s.held)
		s.held = nil
	}
}

// parseEntry looks for a panic that is reported within one line.
func (s *Scanner) parseEntry(text string) (Panic, bool) {
	if p, ok := parseStructured(text); ok {
		return p, true
	}
	if s.logsStacks {
		return Panic{}, false
	}
	return parseReconcilerError(text)
}

// takeHeader returns the recent lines that may belong to the same entry as a line written now.
func (s *Scanner) takeHeader(now time.Time) []string {
	var header []string
	for _, earlier := range s.recent {
		if now.Sub(earlier.written) <= entryGap {
			header = append(header, earlier.text)
		}
	}
	s.recent = s.recent[:0]
	return header
}

func (s *Scanner) endTrace() {
	if s.trace == nil {
		return
	}
	if p, ok := s.trace.result(s.header); ok {
		s.hold(p, s.began)
	}
	s.trace, s.header = nil, nil
}

func (s *Scanner) hold(p Panic, written time.Time) {
	p.Time = written
	p.Message, _, _ = strings.Cut(strings.TrimSpace(p.Message), "\n")
	p.Message, p.Exception = bounded(p.Message), bounded(p.Exception)
	s.logsStacks = s.logsStacks || p.goroutine != ""
	if s.held != nil && !p.supersedes(*s.held) {
		s.found(*s.held)
	}
	s.held = &p
}

// bounded copies the start of a text, so that the line that it is part of can be freed.
func bounded(text string) string { return strings.Clone(text[:min(len(text), maxMessageLength)]) }

// stack holds the lines of a trace.
type stack []string

func (s *stack) append(text string) {
	if len(text) > maxStackLineLength {
		text = fmt.Sprintf("(a line of %d bytes)", len(text))
	}
	if len(*s) == maxStackLines {
		*s = slices.Delete(*s, maxStackLines/2, maxStackLines/2+1)
		(*s)[maxStackLines/2] = "…"
	}
	*s = append(*s, text)
}

func (s *stack) String() string { return strings.Join(*s, "\n") }
