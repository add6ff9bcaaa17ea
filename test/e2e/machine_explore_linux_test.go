//go:build machine

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// symptomOf has what the ID of each defect's finding starts with. Some defects show in several ways.
var symptomOf = map[string][]string{
	"skipped-rollout":   {"differs-deployment"},
	"two-passwords":     {"differs-secret"},
	"finalizer-first":   {"orphan-clusterrolebinding"},
	"dropped-conflict":  {"differs-broker"},
	"swallowed-error":   {"orphan-clusterrolebinding"},
	"blind-retry":       {"extra-configmap"},
	"ready-edge":        {"differs-broker"},
	"first-generation":  {"missing-persistentvolumeclaim"},
	"stale-spec":        {"remade-service"},
	"stale-incarnation": {"remade-"},
	"create-once":       {"missing-service", "differs-service"},
	"ignored-edits":     {"differs-configmap"},
	"nil-resources":     {"panic"},
	"zero-replicas":     {"panic", "crash"},
	"kept-setting":      {"differs-configmap"},
	"kept-topic":        {"extra-configmap"},
	"failed-forever":    {"differs-", "missing-"},
	"stuck-finalizer":   {"stuck-broker"},
	"debug-loop":        {"loop-broker"},
	"remake-on-restart": {"remade-service"},
}

type exploration struct {
	Trials   int
	Findings []struct{ ID, Kind, Summary string }
}

// exploreUntil runs explore, and interrupts it once it has announced a finding whose ID starts with one of some prefixes.
func exploreUntil(t *testing.T, prefixes []string, args ...string) (result exploration, status int) {
	t.Helper()
	artifacts := t.TempDir()
	cmd := exec.Command(clustertest.Binary(t), append([]string{"explore", "--artifacts", artifacts}, args...)...)
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "SEATRIAL_HOME="+t.TempDir())
	var stdout, progress strings.Builder
	cmd.Stdout = &stdout
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var began time.Time
	for lines := bufio.NewScanner(io.TeeReader(stderr, &progress)); lines.Scan(); {
		line := strings.TrimSpace(lines.Text())
		if strings.HasPrefix(line, "exploring ") {
			began = time.Now()
		}
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, "found "+prefix) }) {
			t.Logf("after %s: %s", time.Since(began).Round(time.Second), line)
			prefixes = nil // A second interrupt would end it at once.
			_ = cmd.Process.Signal(os.Interrupt)
		}
	}
	_ = cmd.Wait() // The status is returned.
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s%s", &progress, &stdout)
		}
	})
	text, err := os.ReadFile(filepath.Join(artifacts, "explore.json"))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &result); err != nil {
		t.Fatal(err)
	}
	for _, finding := range result.Findings {
		if _, err := os.Stat(filepath.Join(artifacts, "findings", finding.ID, "finding.yaml")); err != nil {
			t.Error(err)
		}
	}
	return result, cmd.ProcessState.ExitCode()
}

func wantDefectFound(t *testing.T, defect string, args ...string) {
	t.Helper()
	result, status := exploreUntil(t, symptomOf[defect], append([]string{"test/flawed", "--var", "DEFECT=" + defect}, args...)...)
	found := false
	for _, finding := range result.Findings {
		found = found || slices.ContainsFunc(symptomOf[defect], func(prefix string) bool { return strings.HasPrefix(finding.ID, prefix) })
	}
	// The search may have ended by itself before the interrupt arrived.
	if !found || status != 130 && status != 1 {
		t.Errorf("the status is %d, with the findings %v; want one of %q", status, result.Findings, symptomOf[defect])
	}
}

func wantNothingFound(t *testing.T, args ...string) {
	t.Helper()
	result, status := exploreUntil(t, nil, args...)
	t.Logf("%d trials", result.Trials)
	if status != 0 || result.Trials == 0 || len(result.Findings) > 0 {
		t.Errorf("the status is %d after %d trials, with the findings %v", status, result.Trials, result.Findings)
	}
}

// These searches end when they have found the defect or tried everything, so that a slow machine does not change their results.
func TestMachineExploreFindsDefects(t *testing.T) {
	quick := []string{"--budget=1h", "--parallel=1", "--var=PATIENCE=2s"}
	for defect, kind := range map[string]string{"stale-incarnation": "old-view", "blind-retry": "error", "nil-resources": "vary"} {
		t.Run(defect, func(t *testing.T) {
			t.Parallel()
			wantDefectFound(t, defect, append([]string{"--only", kind}, quick...)...)
		})
	}
	t.Run("sound", func(t *testing.T) {
		t.Parallel()
		wantNothingFound(t, "test/flawed", "--only=old-view,missed,update", "--budget=1h", "--parallel=2")
	})
}

// TestExplore is run by `make test-explore`.
func TestExplore(t *testing.T) {
	t.Run("defects", func(t *testing.T) {
		names, err := os.ReadFile("../flawed/defects.txt")
		if err != nil {
			t.Fatal(err)
		}
		for defect := range strings.FieldsSeq(string(names)) {
			t.Run(defect, func(t *testing.T) { wantDefectFound(t, defect, "--budget=2m") })
		}
	})
	for _, project := range []string{"test/flawed", "examples/peerpods", "examples/nsx"} {
		t.Run(filepath.Base(project), func(t *testing.T) {
			for seed := 1; seed <= 5; seed++ {
				t.Run(fmt.Sprint(seed), func(t *testing.T) { wantNothingFound(t, project, "--budget=2m", fmt.Sprint("--seed=", seed)) })
			}
		})
	}
}
