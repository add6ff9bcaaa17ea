//go:build machine

package e2e

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMachinePlantedBugsAreFound(t *testing.T) {
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/planted.txtar"}})
}

func TestMachineExamplesAreCoveredAndPassWithMinimalRoles(t *testing.T) {
	for _, variables := range [][]string{
		{"EXAMPLE=nsx", "RESOURCE=secrets", "VERB=create", "TEST=^realize$"},
		{"EXAMPLE=peerpods", "RESOURCE=nodes/status", "VERB=patch", "TEST=^nodes$"},
	} {
		t.Run(variables[0], func(t *testing.T) {
			t.Parallel()
			pattern := strings.ReplaceAll(variables[1][len("RESOURCE="):], "/", ".")
			runScripts(t, testscript.Params{Files: []string{"testdata/machine/minimal.txtar"}}, append(variables, "PATTERN="+pattern)...)
		})
	}
}
