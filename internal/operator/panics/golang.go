package panics

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// klog indents a value of several lines with a tab.
	goroutineLine = regexp.MustCompile(`(?:^(\t?)|\s)(goroutine (\d+) (?:gp=.* )?\[running[^\]]*\]:)$`)
	goFunction    = regexp.MustCompile(`^(?:[^\s(]\S*\(.*\)|created by \S+.*|\.\.\..* elided\.\.\.)$`)
	goLocation    = regexp.MustCompile(`^\s+(\S.*:\d+)(?: \+0x.*| fp=.*)?$`)

	goFatal = regexp.MustCompile(`^(?:panic|fatal error): (.*?)(?: \[recovered.*\])?$`)
	// These are the messages of apimachinery before v0.31, and of net/http.
	goRecovered = regexp.MustCompile(`(?:Observed a panic|http2?: panic serving \S+): (.*)`)
	// apimachinery printed a value that is no string as "%#v (%v)".
	goValueTwice = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|&?[\w.]+\{.*?\}) \((.*)\)$`)
	goDependency = regexp.MustCompile(`@v\d|(^|/)vendor/`)
)

// goTrace is the stack of a running goroutine, as the runtime prints it.
type goTrace struct {
	goroutine, title string
	// before is what precedes the title on its line, and indent what precedes every line.
	before, indent string
	// lines and frames start again at each call of panic, since the calls above it only handle the panic.
	lines  stack
	frames []goFrame
	panics int
	// function is that of the frame whose location comes next.
	function string
}

type goFrame struct{ function, location string }

func startGoTrace(text string) trace {
	if !strings.HasSuffix(text, "]:") {
		return nil
	}
	match := goroutineLine.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	return &goTrace{before: strings.TrimSuffix(text, match[0]), indent: match[1], title: match[2], goroutine: match[3]}
}

func (t *goTrace) add(text string) (taken, open bool) {
	text = strings.TrimPrefix(text, t.indent)
	if location := goLocation.FindStringSubmatch(text); location != nil {
		if len(t.frames) < maxStackLines && len(text) <= maxStackLineLength {
			t.frames = append(t.frames, goFrame{t.function, location[1]})
		}
		t.lines.append(text)
		return true, true
	}
	if !goFunction.MatchString(text) {
		return false, false
	}
	if strings.HasPrefix(text, "panic(") {
		t.panics++
		t.lines, t.frames = nil, nil
	}
	t.function = text
	t.lines.append(text)
	return true, true
}

func (t *goTrace) result(header []string) (Panic, bool) {
	if t.before != "" {
		header = append(header, t.before)
	}
	p := Panic{Place: t.place(), Stack: t.title + "\n" + t.lines.String(), goroutine: t.goroutine, depth: t.panics}
	for i, text := range slices.Backward(header) {
		if match := goFatal.FindStringSubmatch(text); match != nil {
			// The runtime leaves the last call of panic out of its own report. A handler's report has it.
			p.Message, p.Fatal = match[1], t.panics == 0 || strings.Contains(text, " [recovered")
			if p.Fatal {
				p.depth++
			}
			return p, true
		}
		if match := goRecovered.FindStringSubmatch(text); match != nil {
			p.Message = goValueTwice.ReplaceAllString(match[1], "$1")
			return p, true
		}
		if strings.Contains(text, observedPanic) {
			p.Message = panicField(header[i:])
			return p, true
		}
	}
	// The program has a handler of its own.
	p.Message = lastText(header)
	return p, t.panics > 0
}

func (t *goTrace) place() string {
	innermost := ""
	for _, frame := range t.frames {
		if strings.HasPrefix(frame.function, "panic(") || strings.HasPrefix(frame.function, "runtime.") {
			continue
		}
		if frame.isOwn() {
			return frame.location
		}
		innermost = cmp.Or(innermost, frame.location)
	}
	return innermost
}

// isOwn tells the program's code from its dependencies, and from the standard library, whose import paths have no domain.
func (f goFrame) isOwn() bool {
	domain, _, hasPath := strings.Cut(f.function, "/")
	inModule := strings.HasPrefix(f.function, "main.") || hasPath && strings.Contains(domain, ".")
	return inModule && !goDependency.MatchString(f.location) && !strings.HasPrefix(f.function, "created by ")
}

// panicField returns the value of the key "panic" in klog's text format, where a value of several lines follows a "<".
func panicField(entry []string) string {
	value := parseFields(entry[0]).first("panic")
	if value == "<" && len(entry) > 1 {
		return entry[1]
	}
	return cmp.Or(value, entry[0])
}

func lastText(lines []string) string {
	for _, text := range slices.Backward(lines) {
		if strings.TrimSpace(text) != "" {
			return text
		}
	}
	return ""
}
