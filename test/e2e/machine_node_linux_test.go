//go:build machine

package e2e

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const nodeScript = "testdata/machine/node.txtar"

func TestMachineNode(t *testing.T) {
	t.Parallel()
	runScripts(t, testscript.Params{Files: []string{nodeScript}})
}

// TestStock is what `make test-stock` runs, as an ordinary user in a session of systemd's.
func TestStock(t *testing.T) {
	scripts := []string{
		nodeScript, "../stock/delegation.txtar", "testdata/scripts/containers.txtar", "testdata/scripts/network.txtar",
		"testdata/scripts/network-policies.txtar", "testdata/scripts/files.txtar", "../stock/nsx.txtar",
	}
	runScripts(t, testscript.Params{Files: scripts}, "XDG_RUNTIME_DIR="+os.Getenv("XDG_RUNTIME_DIR"))
}
