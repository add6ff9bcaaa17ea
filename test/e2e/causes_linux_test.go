package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"sigs.k8s.io/yaml"
)

const causesProject = `apiVersion: seatrial/v1
cluster: {egress: false}
images:
  - {name: example.com/app, go: TESTDATA/app}
  - {name: example.com/operator, go: TESTDATA/causes/operator}
components:
  - {name: cert-manager, builtin: cert-manager}
  - {name: operators, manifests: [TESTDATA/causes/operators.yaml], namespace: ops}
  - {name: bystanders, manifests: [TESTDATA/causes/bystanders.yaml], namespace: ops, needs: [operators], ready: false}
tests:
  - chainsaw: together
  - chainsaw: last
`

// knownFailure is a case of testdata/causes/cases.yaml, which describes the fields.
type knownFailure struct {
	Name, Namespace, Cause, Also, Run string
	Given                             []any
	Fails                             map[string]map[string]any
	// Last is for a case that would break the others.
	Last                         bool
	Missed, PassesWithoutCgroups bool
}

type reportedTest struct {
	Name     string
	Failures []struct {
		Step, Message string
		Causes        []string
	}
}

// TestLikelyCauses runs failures with known causes side by side on one cluster, and scores the causes that are shown.
func TestLikelyCauses(t *testing.T) {
	t.Parallel()
	var file struct{ Cases []knownFailure }
	if err := yaml.Unmarshal(must(os.ReadFile("testdata/causes/cases.yaml")), &file); err != nil {
		t.Fatal(err)
	}
	reported := runKnownFailures(newSite(t), file.Cases)
	scores := map[string]int{}
	for _, c := range file.Cases {
		failures := reported[c.Name].Failures
		if len(failures) == 0 && c.PassesWithoutCgroups {
			continue
		}
		if len(failures) == 0 || c.Run == "" && failures[0].Step != "fails" {
			t.Errorf("%s did not fail as it is meant to: %+v", c.Name, failures)
			continue
		}
		score := c.score(failures[0].Causes)
		scores[score]++
		if score == "wrong" || (score == "missed") != c.Missed {
			t.Errorf("%s: %s, want %q\n%s\nlikely causes: %q", c.Name, score, c.Cause, failures[0].Message, failures[0].Causes)
		}
	}
	t.Logf("scores: %v", scores)
}

func (c knownFailure) score(causes []string) string {
	matches := func(pattern, cause string) bool {
		return pattern != "" && regexp.MustCompile(pattern).MatchString(cause)
	}
	switch {
	case slices.ContainsFunc(causes, func(cause string) bool { return !matches(c.Cause, cause) && !matches(c.Also, cause) }):
		return "wrong"
	case c.Cause == "":
		return "rightly none"
	case slices.ContainsFunc(causes, func(cause string) bool { return matches(c.Cause, cause) }):
		return "right"
	}
	return "missed"
}

func (c knownFailure) asChainsawTest() []byte {
	for verb, operation := range c.Fails {
		if verb == "assert" || verb == "error" {
			operation["timeout"] = "2s" // The trouble is there already.
		}
	}
	steps := []any{map[string]any{"name": "fails", "try": []any{c.Fails}}}
	if len(c.Given) > 0 {
		steps = slices.Insert(steps, 0, any(map[string]any{"name": "given", "try": c.Given}))
	}
	return must(yaml.Marshal(map[string]any{
		"apiVersion": "chainsaw.kyverno.io/v1alpha1", "kind": "Test", "metadata": map[string]any{"name": c.Name},
		"spec": map[string]any{"namespace": c.Namespace, "steps": steps},
	}))
}

// runKnownFailures deletes nothing, so each case has the trouble of all earlier ones beside it.
func runKnownFailures(s *site, cases []knownFailure) map[string]reportedTest {
	suites := map[string]string{}
	settings := strings.ReplaceAll(causesProject, "TESTDATA", must(filepath.Abs("testdata")))
	for _, c := range cases {
		if c.Run != "" {
			settings += fmt.Sprintf("  - {name: %s, run: %q}\n", c.Name, c.Run)
			continue
		}
		suite := "together"
		if c.Last {
			suite = "last"
		}
		suites[suite] += fmt.Sprintf("---\n%s", c.asChainsawTest())
	}
	for suite, tests := range suites {
		s.write(suite+"/chainsaw-test.yaml", tests)
	}
	for _, script := range []string{"logged", "refused"} {
		s.write("together/"+script, string(must(os.ReadFile("testdata/causes/"+script))))
	}
	s.write("seatrial.yaml", settings)
	pipe := filepath.Join(s.dir, "last/kill-cert-manager")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		s.Fatal(err)
	}
	go killCertManagerWhenRead(s, pipe)

	const hang = "5m"
	s.start("test", "--artifacts=out", "--parallel=16", "--skip-delete",
		"--apply-timeout="+hang, "--assert-timeout="+hang, "--error-timeout="+hang, "--exec-timeout="+hang).ends(1)
	var report struct{ Tests []reportedTest }
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(s.dir, "out/report.json"))), &report); err != nil {
		s.Fatal(err)
	}
	byName := map[string]reportedTest{}
	for _, test := range report.Tests {
		byName[test.Name] = test
	}
	return byName
}

// killCertManagerWhenRead keeps the reader of a named pipe waiting until the process has exited.
func killCertManagerWhenRead(s *site, pipe string) {
	writer := must(os.OpenFile(pipe, os.O_WRONLY, 0))
	defer func() { _ = writer.Close() }()
	for _, p := range s.processes() {
		if p.name == "seatrial:cert-manager" {
			p.signal(syscall.SIGKILL)
			p.exits()
		}
	}
}
