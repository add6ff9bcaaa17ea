package config_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/project/config"
)

func TestOptionsInheritAllButProfiles(t *testing.T) {
	earlier := config.Options{
		Provider: config.Existing, Kubeconfig: "/old", Context: "old", Registry: "r", StubImages: true,
		Profiles: []string{"ha"}, Variables: map[string]string{"A": "1", "B": "1"},
	}
	got := config.Options{Variables: map[string]string{"B": "2"}}.Over(earlier)
	want := earlier
	want.Profiles = nil
	want.Variables = map[string]string{"A": "1", "B": "2"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := (config.Options{Context: "new"}).Over(earlier); got.Kubeconfig != "" || got.Context != "new" {
		t.Errorf("a new context was mixed with the earlier kubeconfig: %+v", got)
	}
}
