package embedded

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

func clusterWithLog(t *testing.T, log string) *Cluster {
	positions := map[string]input.Position{"featureGates": {File: "seatrial.yaml", Line: 3}}
	c := &Cluster{dir: t.TempDir(), spec: cluster.Spec{Positions: positions}}
	if err := os.WriteFile(c.LogFile(), []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAFailedStartIsExplained(t *testing.T) {
	c := clusterWithLog(t, "I0101 starting\npanic: boom\ngoroutine 1\n")
	for err, want := range map[error]string{
		errcode.Setting("featureGates", errors.New("unknown gate")): `seatrial.yaml:3: "featureGates": unknown gate`,
		reexec.ErrGone: "the cluster did not start: the process exited; from its log:\n  panic: boom\n  goroutine 1",
		// Only the code counts, not the text.
		errors.New("featureGates: the process exited"): "featureGates: the process exited",
	} {
		if got := c.explainFailedStart(err); got.Error() != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestExitError(t *testing.T) {
	for log, want := range map[string]string{
		"I0101 serving\n": "the cluster has died (its supervisor was killed, or the machine has restarted)",
		"supervisor: the control plane: the process exited\nI0101 later\n": "the cluster has died (the control plane: the process exited)",
	} {
		if got := fmt.Sprint(clusterWithLog(t, log).ExitError()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if err := (&Cluster{dir: t.TempDir()}).ExitError(); err != nil {
		t.Errorf("a cluster that was deleted gives %v", err)
	}
}
