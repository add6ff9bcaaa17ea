package stacktrace

import (
	"encoding/json"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// entries are log entries, each with what is left of it when its traces are folded.
var entries = [][2]string{
	{"plain line", "plain line"},
	{"    widget_test.go:12: want 1", "    widget_test.go:12: want 1"},
	{`{"msg":"two\nlines"}`, `{"msg":"two\nlines"}`},
	{
		"panic: nil map\n[signal SIGSEGV: segmentation violation]\n\n" + strings.TrimSpace(string(debug.Stack())) +
			"\n\ngoroutine 7 [select, 2 minutes]:\nmain.(*T[...]).run(0xc0, {0x1, 0x2})\n\t/src/main.go:9 +0x1d\n" +
			"created by main.main in goroutine 1\n\t/src/main.go:4 +0x2",
		"panic: nil map\n[signal SIGSEGV: segmentation violation]\n\n§",
	},
	{
		"12:00\tERROR\tReconciler error\t{}\nexample.com/op.(*C[...]).handle\n\t/mod/op@v1.0.0/c.go:316\n" +
			"main.main.func2.2\n\t/src/main.go:2",
		"12:00\tERROR\tReconciler error\t{}\n§",
	},
	{
		"E0102 panic.go:115] \"Observed a panic\" stacktrace=<\n\tgoroutine 5 [running]:\n\tpanic({0x1?, 0x2?})\n" +
			"\t\t/go/panic.go:7 +0x1\n >",
		"E0102 panic.go:115] \"Observed a panic\" stacktrace=<\n§ >",
	},
	{`{"msg":"no","stacktrace":"main.a\n\t/a.go:1\nmain.b\n\t/b.go:2","n":1}`, `{"msg":"no","stacktrace":"§","n":1}`},
	{
		"ERROR handler failed\nTraceback (most recent call last):\n  File \"/app/a.py\", line 3, in f\n" +
			"    d[\"k\"]\n    ~^^^^^\nKeyError: 'k'\n\n" +
			"During handling of the above exception, another exception occurred:\n\n" +
			"Traceback (most recent call last):\n  File \"/app/a.py\", line 5, in f\n" +
			"  [Previous line repeated 9 more times]\nValueError: no",
		"ERROR handler failed\n§KeyError: 'k'\n\nDuring handling of the above exception, another exception occurred:\n\n§ValueError: no",
	},
	{
		"ERROR Error during event processing\njava.lang.IllegalStateException: no\n\tat a.B.c(B.java:1) ~[app.jar:1.0]\n" +
			"\tat java.base/java.lang.Thread.run(Unknown Source)\n" +
			"Caused by: java.io.IOException: closed\n\tat a.B.<init>(B.java:2)\n\t... 2 more",
		"ERROR Error during event processing\njava.lang.IllegalStateException: no\n§Caused by: java.io.IOException: closed\n§",
	},
}

func folded(text string) string {
	var shown strings.Builder
	for _, part := range Split(text) {
		if part.IsTrace {
			part.Text = "§"
		}
		shown.WriteString(part.Text)
	}
	return shown.String()
}

func TestOnlyFramesAreFolded(t *testing.T) {
	for _, entry := range entries {
		if got := folded(entry[0]); got != entry[1] {
			t.Errorf("got  %q\nwant %q", got, entry[1])
		}
		indented := "    " + strings.ReplaceAll(entry[0], "\n", "\n    ")
		if got := folded(indented); !slices.Equal(words(got), words(entry[1])) {
			t.Errorf("when indented, got %q for %q", got, entry[1])
		}
	}
}

func words(text string) []string { return strings.Fields(strings.ReplaceAll(text, "§", " § ")) }

func TestAQuotedTraceKeepsItsExceptionInSight(t *testing.T) {
	line, _ := json.Marshal(map[string]string{"exc_info": "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 1"})
	if got := folded(string(line)); got != `{"exc_info":"§KeyError: 1"}` {
		t.Errorf("got %s", got)
	}
}

func TestALogFallsIntoItsEntries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want, got []string
		for _, entry := range rapid.SliceOfN(rapid.SampledFrom(entries), 1, 6).Draw(t, "entries") {
			want = append(want, entry[0])
		}
		lines := strings.Split(strings.Join(want, "\n"), "\n")
		for i, continues := range Continues(lines) {
			if continues {
				got[len(got)-1] += "\n" + lines[i]
			} else {
				got = append(got, lines[i])
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestSplitLosesNothing(t *testing.T) {
	lines := []string{""}
	for _, entry := range entries {
		if !strings.Contains(entry[0], `\n`) {
			lines = append(lines, strings.Split(entry[0], "\n")...)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text, joined := strings.Join(rapid.SliceOf(rapid.SampledFrom(lines)).Draw(t, "lines"), "\n"), ""
		for _, part := range Split(text) {
			joined += part.Text
		}
		if joined != text {
			t.Fatalf("got %q", joined)
		}
	})
}
