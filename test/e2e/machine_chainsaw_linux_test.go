//go:build machine

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// chainsawVerdict is a line of the `go test` output that Chainsaw ends with.
var chainsawVerdict = regexp.MustCompile(`(?m)^\s*--- (PASS|FAIL|SKIP): chainsaw/(?:\S*\[)?([a-z0-9-]+)`)

func chainsawProgram(t *testing.T) string {
	program := os.Getenv("SEATRIAL_TEST_CHAINSAW")
	if program == "" {
		t.Fatal("SEATRIAL_TEST_CHAINSAW must name Chainsaw v0.2.15; `make test-all` installs it")
	}
	return program
}

// TestMachineAgreesWithChainsaw runs testdata/verdicts and the generated tests through both tools, on one cluster.
func TestMachineAgreesWithChainsaw(t *testing.T) {
	program := chainsawProgram(t)
	project := startProject(t)
	count := map[string]int{}
	for _, archive := range must(filepath.Glob("testdata/verdicts/*.txtar")) {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			project.checkOurVerdicts(t, project.unpack(t, archive))
			folder := project.unpack(t, archive)
			flags := folder.flags
			if _, err := os.Stat(filepath.Join(folder.dir, ".chainsaw.yaml")); err != nil {
				flags = append([]string{"--parallel=12"}, flags...) // It idles for 5 s after each test.
			}
			args := append([]string{"run", project.dir, "--", program, "test", "--no-color"}, flags...)
			output, status := project.run(folder.dir, args...)
			got := map[string][]string{}
			for _, parts := range chainsawVerdict.FindAllStringSubmatch(output, -1) {
				got[parts[2]] = append(got[parts[2]], map[string]string{"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}[parts[1]])
			}
			if folder.refused != "" {
				if count["refused"]++; status == 0 || len(got) > 0 {
					t.Errorf("Chainsaw loaded it:\n%s", output)
				}
				return
			}
			folder.compare(t, "Chainsaw", got, output)
			for name := range folder.says {
				count[strings.Split(name, "-")[0]]++
			}
		})
	}
	t.Log("cases:", count)
	t.Run("racing", func(t *testing.T) {
		suite := project.newRacingSuite(t, racingTestsInCI)
		suite.checkSeatrial(t)
		suite.checkChainsaw(t, program)
	})
}

// TestMachineRunsChainsawsExamples finds them under SEATRIAL_SHARED, or else in Chainsaw's module.
func TestMachineRunsChainsawsExamples(t *testing.T) {
	dir, notCopied := filepath.Join(os.Getenv("SEATRIAL_SHARED"), "chainsaw"), ""
	if _, err := os.Stat(dir); err != nil {
		module := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/kyverno/chainsaw").Output())
		dir = filepath.Join(strings.TrimSpace(string(module)), "testdata", "e2e")
		// These need kind, or public images that really run.
		notCopied = "^examples/(assertion-tree|dynamic-clusters|proxy|wait)"
	}
	// In a network of its own, so that the images that the examples name are not pulled.
	cmd := exec.Command("unshare", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", clustertest.Binary(t), "test", "examples",
		"--config=config.yaml", "--values=values.yaml", "--set=env=poc", "--set=clusterDirectory=my-cluster",
		"--set-string=image.tag=01", "--exclude-test-regex="+notCopied)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SEATRIAL_HOME="+t.TempDir())
	if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("\n42 passed in ")) {
		t.Errorf("%v:\n%s", err, output)
	}
}
