package report

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

var failed = event.Result{
	Suite: "tests", Name: "<b>\x1b[2Jproxy", File: "t.yaml", Verdict: event.Failed, Elapsed: 31 * time.Second, Output: "a\x00]]>b",
	Failures: []event.Failure{{Step: "clear", File: "t.yaml", Line: 41, Elapsed: 30 * time.Second, Message: "Pod a/b\n  x: want 1, got 2"}},
}

func TestOffATerminalEachStreamGetsPlainLines(t *testing.T) {
	var stdout, stderr strings.Builder
	terminal := NewTerminal(&stdout, &stderr)
	terminal.Emit(event.StepStarted{Name: "start"})
	terminal.Emit(event.StepFinished{Name: "start", Detail: "1 node", Elapsed: 3240 * time.Millisecond})
	terminal.Emit(event.TestFinished{Result: failed})
	if got := strings.Join(strings.Fields(stderr.String()), " "); got != "ok start 3.2s 1 node" {
		t.Errorf("standard error has %q", got)
	}
	const want = "FAIL <b>proxy › clear   t.yaml:41   after 30s\n  Pod a/b\n    x: want 1, got 2\n"
	if !strings.HasPrefix(stdout.String(), want) {
		t.Errorf("standard output has %q", stdout.String())
	}
}

func TestOnATerminalOpenStepsStayBeneathFinishedOnes(t *testing.T) {
	var written strings.Builder
	terminal := &Terminal{err: screen{Writer: &written, live: true}}
	terminal.Emit(event.StepStarted{Name: "slow"})
	terminal.Emit(event.StepFinished{Name: "quick"})
	terminal.Emit(event.StepFinished{Name: "slow"})
	var rows []string
	for line := range strings.Lines(written.String()) {
		for erased := true; erased; {
			if line, erased = strings.CutPrefix(line, "\x1b[1A\r\x1b[J"); erased {
				rows = rows[:len(rows)-1]
			}
		}
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	if got := strings.Join(rows, "; "); got != "ok quick 0ms; ok slow 0ms" || !strings.Contains(written.String(), "\x1b[1A") {
		t.Errorf("the screen shows %q after %q", got, written.String())
	}
}

func TestJUnitIsWellFormedWhateverTestsWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "junit.xml")
	results := []event.Result{failed, {Suite: "tests", Verdict: event.Skipped}, {Suite: "sdk", Verdict: event.Passed}}
	if err := WriteJUnit(path, Run{Results: results}); err != nil {
		t.Fatal(err)
	}
	var file struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Suites   []struct {
			Skipped int `xml:"skipped,attr"`
			Cases   []struct {
				Name    string  `xml:"name,attr"`
				Time    float64 `xml:"time,attr"`
				Failure string  `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	data, _ := os.ReadFile(path)
	err := xml.Unmarshal(data, &file)
	if err != nil || file.Tests != 3 || file.Failures != 1 || len(file.Suites) != 2 || file.Suites[0].Skipped != 1 {
		t.Fatalf("%v in\n%s", err, data)
	}
	if first := file.Suites[0].Cases[0]; first.Name != "<b>proxy" || first.Time != 31 || !strings.Contains(first.Failure, "t.yaml:41") {
		t.Errorf("got %+v", first)
	}
}

func TestOnGitHubFailuresAreAnnotatedAndTextStaysText(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_WORKSPACE", ".")
	var stdout strings.Builder
	result := event.Result{Name: "a,b", Verdict: event.Failed, Failures: []event.Failure{
		{Step: "c:d", File: "tests/t.yaml", Line: 7, Message: "100%\n  ::stop-commands::x\n##[error]y", Causes: []string{"z"}},
	}}
	NewTerminal(&stdout, io.Discard).Emit(event.TestFinished{Result: result})
	var commands []string
	for line := range strings.Lines(stdout.String()) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "::") || strings.Contains(line, "##[") {
			commands = append(commands, line)
		}
	}
	want := "::error file=tests/t.yaml,line=7,title=a%2Cb › c%3Ad::100%25%0A  ::stop-commands::x%0A## [error]y%0Alikely cause: z"
	if len(commands) != 1 || commands[0] != want {
		t.Errorf("got %q", commands)
	}
}

func TestASetUpErrorHasTheOutputOfItsStep(t *testing.T) {
	terminal := NewTerminal(io.Discard, io.Discard)
	emit := event.Sink(terminal.Emit)
	var err error
	for _, outcome := range []error{nil, context.Canceled, errors.New("exit status 1")} {
		err = emit.Step("install", func() (string, error) {
			emit(event.Output{Source: "db", Line: fmt.Sprint("ends with ", outcome)})
			return "", outcome
		})
	}
	run := Run{SetUp: terminal.Steps()}.EndedBy(err)
	if got, want := run.Results[0].Output, "db | ends with exit status 1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
