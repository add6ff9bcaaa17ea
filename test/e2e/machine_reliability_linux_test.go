//go:build machine

package e2e

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestLongInterruptsAtFiftyMoments(t *testing.T) { interruptAtRandom(t, 50) }

// TestMachineWithAFullDisk has the cache.
func TestMachineWithNoRoomForStateOrArtifacts(t *testing.T) {
	const prelude = `chown -R 0:0 . && echo 'tests: [{name: nodes, run: kubectl get nodes}]' >>seatrial.yaml
mkdir -p .local out && mount -t tmpfs -o size=4m,nr_inodes=200 tmpfs DISK || exit
trap './seatrial down' EXIT
fill() { { cat /dev/zero >DISK/filler; i=0; while touch DISK/filler$i; do i=$((i+1)); done; } 2>/dev/null; }
try() { ./seatrial "$@" 2>&1; echo "$1=$?"; }
`
	runOnMachine(t, map[string]machineCase{
		"state": {
			script: strings.ReplaceAll(prelude+`cat /dev/zero >DISK/filler; try up; try test; `+
				`echo "left:$(find DISK -type f ! -name filler)."
fill; try up; try down; rm DISK/filler*; try up
fill; try test; try status; try down; rm DISK/filler*; echo "left:$(find DISK -type f)."; try test`, "DISK", ".local"),
			want: []string{
				"state.json is full; free some, and try again up=3", "is full; free some, and try again test=3 left:.",
				"seatrial is full; free some, and try again up=3", "up=0 ", "state up for", "down=0 left:.", "test=0",
			},
		},
		"artifacts": {
			script: strings.ReplaceAll(prelude+`try up; cat /dev/zero >DISK/filler; try test --artifacts out; rm DISK/filler; `+
				`echo "left:$(ls out)."; try test --artifacts out; tail -1 out/junit.xml`, "DISK", "out"),
			want: []string{"cannot write the report", "junit.xml is full", "test=3 left:.", "test=0 </testsuites>"},
		},
	})
}

func TestMachineKeepsOtherUsersOut(t *testing.T) {
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/privacy.txtar"}}, "PUBLIC="+publicDir(t))
}
