package panics

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

const (
	noSize      = "/app/raise.py:19 RuntimeError: no size"
	noKey       = "/app/raise.py:12 KeyError: 'size'"
	fromKopf    = "/app/handlers.py:7 ValueError: no size"
	nullPointer = `Throw.java:7 java.lang.NullPointerException: Cannot invoke "String.length()" because "<parameter1>" is null`
	noElement   = "ShopReconciler.java:41 java.util.NoSuchElementException: No value present"
)

// recorded has the panics in each log of testdata.
var recorded = map[string][]string{
	"python-main.log":         {"fatal " + noSize},
	"python-group.log":        {"fatal /app/raise.py:75 ExceptionGroup: two tasks failed (2 sub-exceptions)"},
	"python-threads.log":      {noSize, noSize},
	"python-task.log":         {noSize},
	"python-task-json.log":    {noSize},
	"python-bug.log":          {noKey},
	"python-bug-json.log":     {noKey},
	"python-handled.log":      nil,
	"python-handled-json.log": nil,
	"python-stack.log":        nil,
	"kopf-full.log":           {fromKopf, fromKopf},
	"kopf-json.log":           {fromKopf, fromKopf},
	"java.log":                {nullPointer, nullPointer, `fatal Throw.java:27 java.lang.NumberFormatException: For input string: "many"`},
	"josdk.log":               {noElement, noElement, noElement},
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func summary(p Panic) string {
	if p.Fatal {
		return "fatal " + p.Place + " " + p.Message
	}
	return p.Place + " " + p.Message
}

func TestRecordedLogs(t *testing.T) {
	for name, want := range recorded {
		var got []string
		for _, p := range Find(read(t, name)) {
			got = append(got, summary(p))
			if !strings.Contains(p.Stack, p.Message) {
				t.Errorf("%s: the stack lacks %q:\n%s", name, p.Message, p.Stack)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %q\nwant %q", name, got, want)
		}
	}
}

func TestWhatComesBeforeAndAfterChangesNothing(t *testing.T) {
	var names []string
	logs := map[string]string{}
	for name := range recorded {
		names, logs[name] = append(names, name), read(t, name)
	}
	slices.Sort(names)
	noise := rapid.SampledFrom([]string{"", "INFO all is well", "ERROR do not panic", `{"level":"error","msg":"Traceback"}`, "  at last"})
	rapid.Check(t, func(t *rapid.T) {
		var got, want []string
		scanner := NewScanner(func(p Panic) { got = append(got, summary(p)) })
		var now time.Time
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 1, 4).Draw(t, "logs") {
			for _, text := range append(rapid.SliceOfN(noise, 0, 3).Draw(t, "noise"), "INFO next") {
				scanner.Scan(now, text)
			}
			now = now.Add(time.Second)
			for text := range strings.Lines(logs[name]) {
				scanner.Scan(now, strings.TrimSuffix(text, "\n"))
			}
			want = append(want, recorded[name]...)
			now = now.Add(time.Second)
		}
		scanner.Flush()
		if !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestAHugeTraceKeepsItsEnds(t *testing.T) {
	var log strings.Builder
	log.WriteString(tracebackTitle + "\n")
	for i := range 5000 {
		fmt.Fprintf(&log, "  File \"a.py\", line %d, in f\n", i)
	}
	log.WriteString("RecursionError: " + strings.Repeat("x", 1<<20))
	p := Find(log.String())[0]
	if p.Place != "a.py:4999" || len(p.Message) != maxMessageLength || strings.Count(p.Stack, "\n") >= maxStackLines {
		t.Errorf("got %s, a message of %d bytes and a stack of %d", p.Place, len(p.Message), len(p.Stack))
	}
	for _, want := range []string{"line 0,", "\n…\n", "line 4999,", "(a line of 1048592 bytes)"} {
		if !strings.Contains(p.Stack, want) {
			t.Errorf("the stack lacks %q", want)
		}
	}
}
