//go:build machine

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// mambaVariables lets micromamba, under another HOME, use this machine's settings and cache.
func mambaVariables() []string {
	home := must(os.UserHomeDir())
	variables := []string{"CONDA_PKGS_DIRS=" + home + "/.local/share/mamba/pkgs"}
	for _, entry := range os.Environ() {
		for _, prefix := range []string{"CONDA", "MAMBA", "SSL_CERT", "CURL_CA", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
			if strings.HasPrefix(strings.ToUpper(entry), prefix) {
				variables = append(variables, entry)
			}
		}
	}
	return variables
}

func TestMachinePythonPlugin(t *testing.T) {
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/python.txtar"}}, mambaVariables()...)
}

func TestMachineRay(t *testing.T) {
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/ray.txtar"}}, mambaVariables()...)
}

func TestMachineForwardsRefuseOtherUsers(t *testing.T) {
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/forward.txtar"}})
}
