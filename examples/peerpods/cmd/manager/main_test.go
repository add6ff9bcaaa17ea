package main

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/examples/peerpods/internal/controller"
)

func TestInstallationFromEnvironment(t *testing.T) {
	t.Setenv("POD_NAMESPACE", "home")
	t.Setenv("RELATED_IMAGE_CAA", "daemon")
	t.Setenv("RELATED_IMAGE_WEBHOOK", "webhook")
	want := controller.Installation{Namespace: "home", DaemonImage: "daemon", WebhookImage: "webhook"}
	if got, err := installationFromEnvironment(); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}

	t.Setenv("RELATED_IMAGE_CAA", "")
	if _, err := installationFromEnvironment(); err == nil || !strings.Contains(err.Error(), "RELATED_IMAGE_CAA is not set") {
		t.Errorf("got error %v, want one that names the variable", err)
	}
}
