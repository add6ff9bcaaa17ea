//go:build !quick

package standalone

import (
	"strings"
	"testing"
)

func TestTheFlagsOfAnOlderEtcdAreRewritten(t *testing.T) {
	for given, want := range map[string]string{
		"--experimental-watch-progress-notify-interval=1s": "--watch-progress-notify-interval=1s",
		"--experimental-warning-apply-duration 1s":         "--warning-apply-duration 1s",
		"--experimental-initial-corrupt-check":             "--feature-gates=InitialCorruptCheck=true",
		"--experimental-enable-lease-checkpoint=false":     "--feature-gates=LeaseCheckpoint=false",
		"--experimental-nonsense --name=a":                 "--experimental-nonsense --name=a",
	} {
		if got := strings.Join(modernFlags(strings.Fields(given)), " "); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}

func TestASuitesOwnElectionIsLeftAlone(t *testing.T) {
	for _, c := range []struct {
		args, variable string
		isQuick        bool
	}{
		{"--data-dir=/d --initial-cluster-token=t", "", true},
		{"--election-timeout=2000", "", false},
		{"-heartbeat-interval 200", "", false},
		{"--initial-cluster=a=http://localhost:1,b=http://localhost:2", "", false},
		{"", "ETCD_ELECTION_TIMEOUT", false},
	} {
		variables := map[string]string{c.variable: "2000"}
		added := quickElection(strings.Fields(c.args), func(name string) string { return variables[name] })
		if (added != nil) != c.isQuick {
			t.Errorf("%q with %q gets %q", c.args, c.variable, added)
		}
	}
}
