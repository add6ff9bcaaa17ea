package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/kube"
)

// racingTestsInCI is how many generated tests share the cluster of the verdicts. `make racing` runs more.
const racingTestsInCI = 48

// racingFlags suit both tools. Most of the time goes to waiting for a doomed operation's timeout.
var racingFlags = append([]string{"--parallel=16"}, patience...)

// racingSuite is a number of generated tests, in which writes race the assertions.
type racingSuite struct {
	project sharedProject
	seed    uint64
	count   int
}

// racingOutcome is a tool's verdict on a test, as "passed" or "failed in STEP", and its reason.
type racingOutcome struct{ verdict, message string }

// newRacingSuite draws the tests from RAPID_SEED, and starts the controller that they need.
func (p sharedProject) newRacingSuite(t *testing.T, count int) racingSuite {
	s := racingSuite{project: p, count: count}
	s.seed, _ = strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	kubeconfig, status := p.run(p.dir, "kubeconfig")
	if status != 0 {
		t.Fatal(kubeconfig)
	}
	startRacingController(t, must(kube.New([]byte(kubeconfig))))
	return s
}

// write returns a folder of the tests. Those of two tools differ only in their namespaces.
func (s racingSuite) write(t *testing.T, tool string) string {
	dir := t.TempDir()
	for i := range s.count {
		test := generateRacingTest(s.seed, i, tool)
		if err := txtar.Write(&test.files, filepath.Join(dir, test.name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (s racingSuite) checkSeatrial(t *testing.T) {
	artifacts, start := t.TempDir(), time.Now()
	args := []string{"test", s.project.dir, "--test-dir=.", "--artifacts=" + artifacts}
	output, _ := s.project.run(s.write(t, "seatrial"), append(args, racingFlags...)...)
	var report struct {
		Tests []struct {
			Name, Status string
			Failures     []struct{ Step, Message string }
		}
	}
	if data, _ := os.ReadFile(filepath.Join(artifacts, "report.json")); json.Unmarshal(data, &report) != nil {
		t.Fatalf("there is no report:\n%s", output)
	}
	got := map[string]racingOutcome{}
	for _, test := range report.Tests {
		got[test.Name] = racingOutcome{verdict: test.Status}
		if len(test.Failures) > 0 {
			got[test.Name] = racingOutcome{test.Status + " in " + test.Failures[0].Step, test.Failures[0].Message}
		}
	}
	s.compare(t, "seatrial", got, time.Since(start))
}

// compare prints each test on which a tool and the model differ, as an archive that can be unpacked and run.
func (s racingSuite) compare(t *testing.T, tool string, got map[string]racingOutcome, elapsed time.Duration) {
	agreed, failing := 0, 0
	for i := range s.count {
		test := generateRacingTest(s.seed, i, tool)
		want := "passed"
		if test.fails {
			want = "failed in " + doomedStep
			failing++
		}
		if outcome := got[test.name]; outcome.verdict != want {
			t.Errorf("%s in %s: %q, want %q\n%s\n%s", test.name, tool, outcome.verdict, want, outcome.message, txtar.Format(&test.files))
			continue
		}
		agreed++
	}
	t.Logf("seed %d: %s agrees with the model on %d of %d tests, of which %d must fail (%s)",
		s.seed, tool, agreed, s.count, failing, elapsed.Round(time.Second))
}
