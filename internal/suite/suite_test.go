package suite

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEnvWithKeepsKubectlOnThePath(t *testing.T) {
	target := Target{Env: []string{"A=1"}, Kubectl: "/env/bin/kubectl"}
	want := []string{"A=1", "A=2", "PATH=/mine:/env/bin"}
	if got := target.EnvWith(map[string]string{"PATH": "/mine", "A": "2"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if (Target{}).EnvWith(nil) == nil {
		t.Error("an empty environment is nil, which os/exec takes for our own")
	}
}

func TestTailKeepsTheLastWholeLines(t *testing.T) {
	var tail Tail
	_, _ = fmt.Fprint(&tail, "short\n")
	if got := tail.String(); got != "short\n" {
		t.Errorf("got %q", got)
	}
	line := strings.Repeat("x", 99) + "\n"
	_, _ = fmt.Fprint(&tail, strings.Repeat(line, 3*keptOutput/len(line)))
	if got, want := tail.String(), "[earlier output left out]\n"+strings.Repeat(line, keptOutput/len(line)); got != want {
		t.Errorf("got %d bytes, starting with %.40q; want %d", len(got), got, len(want))
	}
}
