package cluster_test

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/project/config"
)

func TestRegisteringAProviderMakesItKnown(t *testing.T) {
	cluster.Register(cluster.Provider{Name: "first"}, cluster.Provider{Name: "second"})
	for name, want := range map[string]string{"first": "first", "second": "second", "": "first"} {
		if got := cluster.Lookup(name).Name; got != want {
			t.Errorf("Lookup(%q) is %q, want %q", name, got, want)
		}
	}
	if !slices.Contains(config.Providers, "second") {
		t.Errorf("seatrial.yaml allows only %q", config.Providers)
	}
}
