package providers

import (
	"testing"

	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/project/config"
)

func TestEveryProviderOfSeatrialYAMLIsRegistered(t *testing.T) {
	for _, name := range config.Providers {
		if got := cluster.Lookup(name).Name; got != name {
			t.Errorf("the provider %q would get the clusters of %q", name, got)
		}
	}
	if got := cluster.Lookup("").Name; got != config.Embedded {
		t.Errorf("an environment without a state is deleted as one of %q", got)
	}
}
