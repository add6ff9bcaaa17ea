//go:build machine

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// TestManyRacingTests is for `make racing`. Its name keeps it out of `make test-all`.
func TestManyRacingTests(t *testing.T) {
	count, err := strconv.Atoi(os.Getenv("RACING_TESTS"))
	if err != nil || count < 1 {
		t.Fatal("RACING_TESTS must be the number of tests to generate; `make racing` sets it")
	}
	program := chainsawProgram(t)
	suite := startProject(t).newRacingSuite(t, count)
	suite.checkSeatrial(t)
	suite.checkChainsaw(t, program)
}

func (s racingSuite) checkChainsaw(t *testing.T, program string) {
	reports, start := t.TempDir(), time.Now()
	args := []string{"run", s.project.dir, "--", program, "test"}
	args = append(args, "--report-format=JSON", "--report-name=report", "--report-path="+reports)
	output, _ := s.project.run(s.write(t, "Chainsaw"), append(args, racingFlags...)...)
	var report struct {
		Tests []struct {
			Name, Status string
			Steps        []struct {
				Name       string
				Operations []struct{ Failure *struct{ Error string } }
			}
		}
	}
	if data, _ := os.ReadFile(filepath.Join(reports, "report.json")); json.Unmarshal(data, &report) != nil {
		t.Fatalf("there is no report:\n%s", output)
	}
	got := map[string]racingOutcome{}
	for _, test := range report.Tests {
		got[test.Name] = racingOutcome{verdict: test.Status}
		for _, step := range test.Steps {
			for _, operation := range step.Operations {
				if operation.Failure != nil {
					got[test.Name] = racingOutcome{test.Status + " in " + step.Name, operation.Failure.Error}
				}
			}
		}
	}
	s.compare(t, "Chainsaw", got, time.Since(start))
}
