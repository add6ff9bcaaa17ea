package existing_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/existing"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: production
contexts: [{name: production, context: {cluster: production}}, {name: test, context: {cluster: test}}]
clusters: [{name: production, cluster: {server: "https://production.example"}}, {name: test, cluster: {server: "https://test.example"}}]`

func TestCreateTakesOnlyTheNamedContext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	spec := cluster.Spec{
		Settings:  config.Cluster{Kubeconfig: path, Context: "test"},
		Positions: map[string]input.Position{"kubeconfig": {File: "seatrial.yaml", Line: 4}},
	}
	got, err := existing.Provider.New(spec).Create(t.Context())
	if err != nil || !strings.Contains(string(got), "test.example") || strings.Contains(string(got), "production") {
		t.Errorf("got %s, %v", got, err)
	}

	spec.Settings.Context = "staging"
	if _, err := existing.Provider.New(spec).Create(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "seatrial.yaml:4") {
		t.Errorf("an unknown context gives %v, want an error with its place", err)
	}
}
