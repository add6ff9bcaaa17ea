package chainsaw

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/suite"
)

// fakeParallelHook suspects every step of a test that joins it.
type fakeParallelHook struct {
	fakeStepHook
	secondTry error
}

func (f *fakeParallelHook) Join(func(journal.Write) bool) suite.StepHook {
	return &fakeStepHook{err: &suite.Suspicion{Message: "suspected", SecondTry: &fakeStepHook{err: f.secondTry}}}
}

func (*fakeParallelHook) AfterStep(context.Context) error { return errors.New("called without Join") }

func TestASuspectedTestGetsASecondTry(t *testing.T) {
	for name, c := range map[string]struct {
		// then ends the test's script, which has added a line to the file $0.
		then      string
		secondTry error
		want      string
	}{
		"confirmed":           {"true", errors.New("missed"), "2 runs, failed: missed"},
		"cleared":             {"true", nil, "2 runs, passed"},
		"it cannot run twice": {"test $(wc -l <$0) = 1", errors.New("missed"), "2 runs, passed"},
		"it fails by itself":  {"false", errors.New("missed"), "1 runs, failed"},
	} {
		runs := filepath.Join(t.TempDir(), "runs")
		steps := fmt.Sprintf(`{steps: [{try: [{script: {content: %q}}]}]}`, strings.ReplaceAll("echo >>$0; "+c.then, "$0", runs))
		options := suite.Options{Hooks: suite.Hooks{Step: []suite.StepHook{&fakeParallelHook{secondTry: c.secondTry}}}}
		result := runOnFake(t, &fakeServer{}, options, testDocument("{name: a}", steps))[0]
		lines, err := os.ReadFile(runs)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%d runs, %s", len(lines), result.Verdict)
		if result.Verdict == event.Failed {
			got += ": " + result.Failures[0].Message
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
