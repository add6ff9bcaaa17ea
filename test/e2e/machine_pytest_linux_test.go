//go:build machine

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/clustertest"
)

func TestMachineMergesPytestsCases(t *testing.T) {
	project := sharedProject{binary: clustertest.Binary(t), dir: t.TempDir(), home: filepath.Join(t.TempDir(), "it's a home")}
	for name, text := range map[string]string{
		"seatrial.yaml": "apiVersion: seatrial/v1\ntests: [{name: sdk, run: pytest-3 -q -k size; pytest-3 -q -k nodes}, " +
			"{name: own, run: pytest-3 -q -k nodes --junitxml=own.xml}]",
		"test_sdk.py": `import subprocess
import pytest

def test_nodes():
    assert "node-1" in subprocess.check_output(["kubectl", "get", "nodes"], text=True)

@pytest.mark.parametrize("size", [1, 2])
def test_size(size):
    assert size == 1
`,
	} {
		if err := os.WriteFile(filepath.Join(project.dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	output, status := project.run(project.dir, "test")
	for _, want := range []string{"FAIL test_size[2]   test_sdk.py:9 ", "\n3 passed, 1 failed (test_size[2]) in "} {
		if status != 1 || !strings.Contains(output, want) {
			t.Errorf("exit status %d, want 1 and %q:\n%s", status, want, output)
		}
	}
}
