package panics

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	javaFrame   = regexp.MustCompile(`^\s+at (?:\S*/)?([\w$]+\.[\w$.<>-]+)\(([^()]*)\)`)
	javaOther   = regexp.MustCompile(`^\s+(at \S+\(|\.\.\. \d+ |Suppressed: |Caused by: )`)
	javaLibrary = regexp.MustCompile(`^(javax?|jdk|sun|kotlin|io\.(fabric8|kubernetes|javaoperatorsdk\.operator\.(api|processing)))\.`)

	javaThread    = regexp.MustCompile(`Exception in thread "(.*?)" (.*)`)
	javaException = regexp.MustCompile(`(?:^|: )((?:[a-z]\w*\.)+[A-Z][\w$]*(?:: .*)?)$`)
	// javaEscaped matches what the Java Operator SDK logs when a reconciler throws, and what custom handlers tend to.
	javaEscaped = regexp.MustCompile(`Error during event processing|(?i:uncaught|unhandled)`)
	// javaBug matches the counterparts of Go's run-time errors.
	javaBug = regexp.MustCompile(`^java\.lang\.(NullPointer|ClassCast|Arithmetic|\w*IndexOutOfBounds)Exception$`)
	// javaConflict matches a write that lost a race. Older versions of the SDK log it as an error, and then retry.
	javaConflict = regexp.MustCompile(`KubernetesClientException: .*(code=409|the object has been modified)`)
)

// javaTrace starts at the first frame, so the exception itself is in the header.
type javaTrace struct {
	lines stack
	// cause is the last "Caused by". The places are within it, if there is one.
	cause                   string
	innermost, innermostOwn string
	// messageLines is how many more lines the cause's message may have.
	messageLines int
}

func startJavaTrace(text string) trace {
	if !strings.HasPrefix(strings.TrimLeft(text, " \t"), "at ") || !javaFrame.MatchString(text) {
		return nil
	}
	t := &javaTrace{}
	t.add(text)
	return t
}

func (t *javaTrace) add(text string) (taken, open bool) {
	cause, isCause := strings.CutPrefix(text, "Caused by: ")
	switch {
	case isCause:
		t.cause, t.innermost, t.innermostOwn, t.messageLines = cause, "", "", maxHeaderLines
	case javaOther.MatchString(text):
		t.messageLines = 0
		t.addFrame(text)
	default:
		t.messageLines--
		return false, t.messageLines > 0 && !levelPattern.MatchString(text) && !javaThread.MatchString(text)
	}
	t.lines.append(text)
	return true, true
}

func (t *javaTrace) addFrame(text string) {
	frame := javaFrame.FindStringSubmatch(text)
	if frame == nil || len(text) > maxStackLineLength {
		return
	}
	place := frame[2]
	if !strings.Contains(place, ":") {
		place = frame[1] // The class has no line numbers.
	}
	t.innermost = cmp.Or(t.innermost, place)
	if !javaLibrary.MatchString(frame[1]) {
		t.innermostOwn = cmp.Or(t.innermostOwn, place)
	}
}

func (t *javaTrace) result(header []string) (Panic, bool) {
	for i, text := range slices.Backward(header) {
		if thread := javaThread.FindStringSubmatch(text); thread != nil {
			p := t.thrown(thread[2])
			p.Fatal = thread[1] == "main"
			return p, true
		}
		exception := javaException.FindStringSubmatch(text)
		if exception == nil {
			continue
		}
		p := t.thrown(exception[1])
		severity, entry := lastEntry(header[:i+1])
		if severity == infoLevel || javaConflict.MatchString(p.Message) {
			return p, false
		}
		return p, javaEscaped.MatchString(entry) || severity != warningLevel && javaBug.MatchString(p.Exception)
	}
	return Panic{}, false
}

// thrown describes the root cause, since frameworks wrap what the program threw.
func (t *javaTrace) thrown(exception string) Panic {
	var title stack
	title.append(exception)
	message := cmp.Or(t.cause, exception)
	class, _, _ := strings.Cut(message, ":")
	return Panic{
		Exception: class, Message: message,
		Place: cmp.Or(t.innermostOwn, t.innermost), Stack: title.String() + "\n" + t.lines.String(),
	}
}
