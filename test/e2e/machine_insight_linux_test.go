//go:build machine

package e2e

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var minimalRoles = testscript.Params{Files: []string{"testdata/machine/minimal.txtar"}}

func TestMachinePlantedBugsAreFound(t *testing.T) {
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/planted.txtar"}})
}

func TestMachinePeerPodsIsCoveredAndPassesWithMinimalRoles(t *testing.T) {
	runScripts(t, minimalRoles, "EXAMPLE=peerpods", "RESOURCE=nodes/status", "PATTERN=nodes.status", "VERB=patch", "TEST=^nodes$")
}

func TestLongNSXIsCoveredAndPassesWithMinimalRoles(t *testing.T) {
	runScripts(t, minimalRoles, "EXAMPLE=nsx", "RESOURCE=secrets", "PATTERN=secrets", "VERB=create", "TEST=^realize$")
}
