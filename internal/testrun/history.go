package testrun

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// History has how each test last ended, by its suite and its name. A suite as a whole has the name "".
type History map[string]map[string]pastTest

type pastTest struct {
	Failed bool          `json:"failed,omitempty"`
	Time   time.Duration `json:"time"`
}

var repeatSuffix = regexp.MustCompile(` \(run \d+\)$`)

// HistoryOf takes the results of one run. A test that has run several times has failed if it did so once.
func HistoryOf(results []event.Result) History {
	history := History{}
	type span struct{ first, last time.Time }
	spans := map[[2]string]span{}
	for _, result := range results {
		if result.Verdict == event.Skipped {
			continue
		}
		if history[result.Suite] == nil {
			history[result.Suite] = map[string]pastTest{}
		}
		tests, failed := history[result.Suite], result.Verdict == event.Failed
		name := repeatSuffix.ReplaceAllString(result.Name, "")
		tests[name] = pastTest{Failed: tests[name].Failed || failed, Time: max(tests[name].Time, result.Elapsed)}

		key, end := [2]string{result.Suite, result.Kubernetes}, result.Started.Add(result.Elapsed)
		whole, known := spans[key]
		if !known || result.Started.Before(whole.first) {
			whole.first = result.Started
		}
		if end.After(whole.last) {
			whole.last = end
		}
		spans[key] = whole
		tests[""] = pastTest{Failed: tests[""].Failed || failed, Time: max(tests[""].Time, whole.last.Sub(whole.first))}
	}
	return history
}

// of takes a command suite as a whole, since its results are the cases that the command has reported.
func (h History) of(s suite.Suite, test suite.Test) (pastTest, bool) {
	name := test.Name
	if test.IsCommand {
		name = ""
	}
	past, known := h[s.Name()][name]
	return past, known
}

func (h History) hasFailed(s suite.Suite, test suite.Test) bool {
	past, _ := h.of(s, test)
	return past.Failed
}

// Times is for suite.Shard.
func (h History) Times(s suite.Suite, test suite.Test) (time.Duration, bool) {
	past, known := h.of(s, test)
	return past.Time, known
}

func historyFile(home state.Home, projectDir string) string {
	return filepath.Join(home.ResultsDir(), state.ID(projectDir)+".json")
}

// readHistory returns an empty one if the project has none that can be read.
func readHistory(home state.Home, projectDir string) History {
	history := History{}
	data, err := os.ReadFile(historyFile(home, projectDir))
	if err != nil || json.Unmarshal(data, &history) != nil || history == nil {
		return History{}
	}
	return history
}

// remember adds results to the project's history. It ignores errors, since no verdict depends on that.
func remember(home state.Home, projectDir string, results []event.Result) {
	latest := HistoryOf(results)
	if len(latest) == 0 {
		return
	}
	history := readHistory(home, projectDir)
	for name, tests := range latest {
		if history[name] == nil {
			history[name] = tests
		}
		maps.Copy(history[name], tests)
	}
	file := historyFile(home, projectDir)
	if data, err := json.Marshal(history); err == nil && state.MakeDir(filepath.Dir(file)) == nil {
		_ = atomicfile.Replace(file, data)
	}
}
