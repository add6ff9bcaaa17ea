package project_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/version"
)

func TestOnlyTheLinkedKubernetesLimitsTheVersion(t *testing.T) {
	for written, want := range map[string]string{
		"1.30":    `seatrial.yaml:2:20: Kubernetes v1.30 is too old`,
		"v1.2.3":  `; use "provider: kind" or --provider kind, with a version such as v1.2.3`,
		"'1.990'": `; upgrade seatrial, or use "provider: kind" or --provider kind, with a version such as v1.990.0`,
	} {
		settings := "cluster: {version: " + written + "}"
		mustLoad(t, settings)
		_, err := load(t, "fake-linked", settings)
		wantError(t, err, want)
	}
}

func TestTheFlagReplacesTheFilesVersion(t *testing.T) {
	minors := version.EmbeddedMinors()
	p, err := load(t, "fake-linked", "cluster: {version: "+minors[1]+"}\nprepare: [mkdir once]")
	if err != nil {
		t.Fatal(err)
	}
	older, err := p.WithKubernetes(minors[0])
	if err != nil {
		t.Fatal(err)
	}
	if p.Kubernetes() != minors[1]+".0" || older.Kubernetes() != minors[0]+".0" {
		t.Errorf("got the versions %s and %s", p.Kubernetes(), older.Kubernetes())
	}
	if err := p.RunPrepare(t.Context(), t.TempDir(), event.Discard); err != nil {
		t.Fatal(err)
	}
	if err := older.RunPrepare(t.Context(), t.TempDir(), event.Discard); err != nil {
		t.Errorf("the command ran again: %v", err)
	}
	_, err = p.WithKubernetes("v1.20")
	if want := "Kubernetes v1.20 is too old"; err == nil || err.Error()[:len(want)] != want {
		t.Errorf("got %v, want an error that does not blame the file", err)
	}
}

func TestTheEmulatedVersionIsSetOnlyOnce(t *testing.T) {
	_, err := load(t, "embedded", "cluster: {version: 1.36, apiServerFlags: [--emulated-version=1.35]}")
	wantError(t, err, "remove --emulated-version")
}
