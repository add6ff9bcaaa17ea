package panics

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// observedPanic is the message of apimachinery's handler, which client-go and controller-runtime call.
const observedPanic = "Observed a panic"

var (
	// fieldPattern reads JSON, logfmt and klog alike. A JSON decoder would not do: zap's console
	// format is only partly JSON, and zap adds a second "stacktrace" key, which would replace the panic's.
	fieldPattern    = regexp.MustCompile(`([\w.@]+)"?(?:=|: ?)("(?:[^"\\]|\\.)*"|[^\s",{}\[\]]*)`)
	klogMessage     = regexp.MustCompile(`^[IWEF]\d{4} [^\]]*\] "`)
	escapedTrace    = regexp.MustCompile(`goroutine \d+ \[running|Traceback \(most recent call last\)|\\n\\tat `)
	recoveredInLoop = regexp.MustCompile(`(?s)^panic: (.*) \[recovered\]$`)
)

type field struct{ key, value string }

type fields []field

func parseFields(text string) fields {
	var all fields
	text = klogMessage.ReplaceAllString(text, `msg="`)
	for _, match := range fieldPattern.FindAllStringSubmatch(text, -1) {
		all = append(all, field{match[1], unquote(match[2])})
	}
	return all
}

// unquote reads a string of Go or JSON, whose escapes differ a little. It returns anything else as it is.
func unquote(value string) string {
	if text, err := strconv.Unquote(value); err == nil {
		return text
	}
	var text string
	if err := json.Unmarshal([]byte(value), &text); err != nil {
		return value
	}
	return text
}

// first returns the first value that one of the keys has.
func (all fields) first(keys ...string) string {
	for _, f := range all {
		if f.value != "" && slices.Contains(keys, f.key) {
			return f.value
		}
	}
	return ""
}

// parseStructured finds a panic in a line that has the stack trace as a quoted value.
func parseStructured(text string) (Panic, bool) {
	if !strings.Contains(text, `\n`) || !escapedTrace.MatchString(text) {
		return Panic{}, false
	}
	all := parseFields(text)
	for _, f := range all {
		if !strings.Contains(f.value, "\n") {
			continue
		}
		if p, ok := parseValue(all.header(text), f.value); ok {
			return p, true
		}
	}
	return Panic{}, false
}

// header returns what a text format would have printed before the stack trace.
func (all fields) header(text string) string {
	if value := all.first("panic"); value != "" && strings.Contains(text, observedPanic) {
		return observedPanic + ": " + value
	}
	level := cmp.Or(all.first("level", "levelname", "severity", "log.level"), "error")
	message, _, _ := strings.Cut(all.first("msg", "message", "event"), "\n")
	if cause := all.first("panic", "error", "err"); cause != "" {
		message += ": " + cause
	}
	return strings.ToUpper(level) + " " + message
}

// parseValue reads the first stack trace in a value.
func parseValue(title, value string) (Panic, bool) {
	header := []string{title}
	var t trace
	for text := range strings.SplitSeq(value, "\n") {
		if t != nil {
			if _, open := t.add(text); !open {
				break
			}
			continue
		}
		t = startTrace(text)
		if t == nil {
			header = append(header, text)
		}
	}
	if t == nil {
		return Panic{}, false
	}
	return t.result(header)
}

// parseReconcilerError finds the error that controller-runtime makes of a panic. It has no
// stack, but is all that there is when the program discards klog's output.
func parseReconcilerError(text string) (Panic, bool) {
	if !strings.Contains(text, " [recovered]") || !strings.Contains(text, "Reconciler error") {
		return Panic{}, false
	}
	match := recoveredInLoop.FindStringSubmatch(parseFields(text).first("error", "err"))
	if match == nil {
		return Panic{}, false
	}
	return Panic{Message: match[1]}, true
}
