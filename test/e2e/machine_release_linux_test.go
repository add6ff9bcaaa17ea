//go:build machine

package e2e

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMachineTakesOverTheReleasesEnvironment(t *testing.T) {
	release := os.Getenv("SEATRIAL_TEST_RELEASE")
	if release == "" {
		t.Fatal("SEATRIAL_TEST_RELEASE does not name the released binary; run `make test-all`")
	}
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/release.txtar"}}, "RELEASE="+release)
}
