package command

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/command/agent"
)

func TestWhatATestPrintsDoesNotChangeItsVerdict(t *testing.T) {
	quotes := rapid.SliceOfN(rapid.SampledFrom([]string{
		"FAIL", "PASS", "FAIL\tq\t0.1s", "ok  \tq\t0.1s", "FAIL\tq [build failed]", "=== RUN   TestOther", "--- FAIL: TestOther (0.00s)",
		"    --- FAIL: TestOther/a (0.00s)", "        --- FAIL: Test0 (0.00s)", "Test Suite Failed", "1 failed in 0.10s", "panic: no",
		"DONE 1 tests, 1 failure in 0.1s", "FAIL! -- 0 Passed | 1 Failed",
	}), 0, 5)
	rapid.Check(t, func(r *rapid.T) {
		var lines, want []string
		for p := range rapid.IntRange(1, 3).Draw(r, "packages") {
			end := []string{"PASS", fmt.Sprintf("ok  \tp%d\t0.1s", p)}
			for i := range rapid.IntRange(1, 3).Draw(r, "tests") {
				word := rapid.SampledFrom([]string{"PASS", "FAIL", "SKIP"}).Draw(r, "verdict")
				lines = append(lines, fmt.Sprintf("=== RUN   Test%d", i))
				lines = append(lines, quotes.Draw(r, "quotes")...)
				lines = append(lines, fmt.Sprintf("--- %s: Test%d (0.00s)", word, i))
				want = append(want, fmt.Sprintf("p%d Test%d %s", p, i, goVerdicts[strings.ToLower(word)]))
				if word == "FAIL" {
					end = []string{"FAIL", fmt.Sprintf("FAIL\tp%d\t0.1s", p)}
				}
			}
			lines = append(lines, end...)
		}
		reader := newOutputReader(places{})
		for _, line := range lines {
			reader.read(line)
		}
		output := reader.finish(false)
		var got []string
		for _, result := range output.fromText {
			got = append(got, fmt.Sprint(result.Class, " ", result.Name, " ", result.Verdict))
		}
		if !slices.Equal(got, want) || output.pytestFailure+output.gotestsumFailure != "" {
			r.Fatalf("%s\ngives %q\nwant  %q", strings.Join(lines, "\n"), got, want)
		}
	})
}

func TestNoBytesInAReportHideItsFailure(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		raw := strings.NewReplacer("<", "", "&", "", ">", "").Replace(string(rapid.SliceOf(rapid.Byte()).Draw(r, "output")))
		reference := fmt.Sprintf("&#%d;", rapid.IntRange(0, 0x110000).Draw(r, "code"))
		text := xml.Header + `<testsuite><testcase name="a"><failure>` + raw + reference + `</failure></testcase></testsuite>`
		if results, err := parseJUnit([]byte(text), "."); err != nil || !event.AnyFailed(results) {
			r.Fatalf("got %v, %v", results, err)
		}
	})
}

// blamingHook fails with the names of the tests that began since it was last called.
type blamingHook struct {
	fakeStepHook
	t       *rapid.T
	running *[]agent.Message
	began   *[]string
}

func (h blamingHook) AfterTest(context.Context, bool) error {
	if len(*h.running) > 0 {
		h.t.Fatalf("called while %v ran", *h.running)
	}
	defer func() { *h.began = nil }()
	return errors.New(strings.Join(*h.began, " "))
}

func TestHooksRunOnlyBetweenTestsAndBlameOnlyALoneTest(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var running []agent.Message
		var began []string
		hook := blamingHook{t: r, running: &running, began: &began}
		b := &boundaries{hooks: []suite.StepHook{hook}, emit: event.Discard, processes: map[int]*testProcess{}}
		pids := rapid.SampledFrom([]int{os.Getpid(), os.Getpid(), os.Getpid(), os.Getppid()})
		for step := range rapid.IntRange(1, 20).Draw(r, "steps") {
			if len(running) == 0 || rapid.IntRange(0, 2).Draw(r, "action") == 0 {
				message := agent.Message{Event: agent.Begin, PID: pids.Draw(r, "pid"), Name: fmt.Sprint("Test", step)}
				b.handle(r.Context(), message)
				running, began = append(running, message), append(began, message.Name)
				continue
			}
			i := rapid.IntRange(0, len(running)-1).Draw(r, "test")
			message := running[i]
			message.Event, running = agent.End, slices.Delete(running, i, i+1)
			b.handle(r.Context(), message)
		}
		for _, found := range b.findings {
			if found.test.name != "" && found.test.name != found.message {
				r.Fatalf("%s is blamed for %s", found.test.name, found.message)
			}
		}
	})
}
