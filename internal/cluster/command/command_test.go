package command_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/command"
	"github.com/seatrial/seatrial/internal/project/config"
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: c
contexts: [{name: c, context: {cluster: c}}]
clusters: [{name: c, cluster: {server: "https://made.example"}}]`

func newSpec(t *testing.T, settings config.Cluster, shown *[]string) cluster.Spec {
	return cluster.Spec{
		Name: "seatrial-test", Settings: settings, Project: t.TempDir(), DirAlias: t.TempDir(), Variables: []string{"TEXT=" + kubeconfig},
		Emit: func(happened event.Event) { *shown = append(*shown, happened.(event.Output).Line) },
	}
}

func TestCreate(t *testing.T) {
	for _, c := range []struct {
		script, problem string
		shown           []string
	}{
		{script: `echo "$TEXT" >"$KUBECONFIG"; echo "$SEATRIAL_CLUSTER"`, shown: []string{"seatrial-test"}},
		{script: `echo progress; echo "$TEXT"`, shown: []string{"progress"}},
		{script: `echo progress`, shown: []string{"progress"}, problem: "the create command gave no kubeconfig"},
		{script: `echo '{"token": "secret"'`, problem: "is not a kubeconfig with a current context"},
		{script: `exit 3`, problem: "the create command failed"},
	} {
		var shown []string
		made := command.Provider.New(newSpec(t, config.Cluster{Create: c.script}, &shown))
		got, err := made.Create(t.Context())
		if !slices.Equal(shown, c.shown) {
			t.Errorf("%s: the user sees %q, want %q", c.script, shown, c.shown)
		}
		if c.problem == "" && made.Describe(got) != "context c at https://made.example" {
			t.Errorf("%s: got %q, %v", c.script, got, err)
		}
		if c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%s: got the error %v, want %q", c.script, err, c.problem)
		}
	}
}

func TestDeleteRunsWhenTheProjectIsGone(t *testing.T) {
	spec := newSpec(t, config.Cluster{Delete: "touch deleted"}, new([]string))
	spec.Project = filepath.Join(spec.Project, "gone")
	if err := command.Provider.New(spec).Delete(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(spec.DirAlias, "deleted")); err != nil {
		t.Error(err)
	}
}
