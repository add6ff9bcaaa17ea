package project_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
)

func init() {
	cluster.Register(cluster.Provider{Name: "fake"}, cluster.Provider{Name: "fake-linked", Traits: cluster.Traits{LinkedKubernetes: true}})
}

func load(t *testing.T, provider, settings string) (*project.Project, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "seatrial.yaml"), []byte("apiVersion: seatrial/v1\n"+settings), 0o600); err != nil {
		t.Fatal(err)
	}
	return project.Load(dir, config.Options{Provider: provider})
}

func mustLoad(t *testing.T, settings string) *project.Project {
	t.Helper()
	p, err := load(t, "fake", settings)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestAcceptsKubernetes(t *testing.T) {
	for _, c := range []struct {
		wanted, actual string
		accepted       bool
	}{
		{"", "v1.34.3", true},
		{"v1.34", "v1.34.3", true},
		{"v1.34.3", "v1.34.3+k3s1", true},
		{"v1.34.3", "v1.34.3-eks-1", true},
		{"v1.3", "v1.34.3", false},
		{"v1.34.3", "v1.34.30", false},
		{"v1.35", "v1.34.3", false},
	} {
		p := project.New(&config.Config{Cluster: config.Cluster{Version: c.wanted}}, config.Options{})
		if got := p.AcceptsKubernetes(c.actual); got != c.accepted {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestARegisteredProviderGetsTheKeysForImages(t *testing.T) {
	p := mustLoad(t, "cluster: {registry: images.example/team, architecture: arm64}")
	if want := (config.Delivery{Registry: "images.example/team", Architecture: "arm64"}); p.Delivery != want {
		t.Errorf("got %+v, want %+v", p.Delivery, want)
	}
}

func TestEachPrepareCommandRunsOnceForAllProfiles(t *testing.T) {
	p := mustLoad(t, `
prepare: [echo a >>log, echo a >>log]
profiles:
  more: {prepare: [echo a >>log, echo b >>log]}
`)
	variant, err := p.WithProfile("more")
	if err != nil {
		t.Fatal(err)
	}
	for _, each := range []*project.Project{p, p, variant} {
		if err := each.Render(t.Context(), t.TempDir(), event.Discard); err != nil {
			t.Fatal(err)
		}
	}
	if log, _ := os.ReadFile(filepath.Join(p.Dir, "log")); string(log) != "a\na\nb\n" {
		t.Errorf("the commands wrote %q", log)
	}
	if len(variant.Options.Profiles) > 0 {
		t.Errorf("the environment would remember the suite's profile: %q", variant.Options.Profiles)
	}
}

func TestAFailedPrepareCommandIsPlacedAndMasked(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "hunter2hunter2")
	p := mustLoad(t, "prepare:\n  - printenv DEPLOY_TOKEN; exit 7\n")
	var output []string
	err := p.RunPrepare(t.Context(), t.TempDir(), func(happened event.Event) {
		if printed, ok := happened.(event.Output); ok {
			output = append(output, printed.Line)
		}
	})
	wantError(t, err, "seatrial.yaml:3:5: the prepare command failed")
	if len(output) != 1 || strings.Contains(output[0], "hunter2") {
		t.Errorf("the output is %q, want one masked line", output)
	}
}

func TestASuitesProfileMayNotChangeTheCluster(t *testing.T) {
	_, err := mustLoad(t, "profiles: {old: {cluster: {version: v1.30}}}").WithProfile("old")
	wantError(t, err, `the profile "old" changes "cluster"`)
}

func TestVariablesAreSecretByTheirNames(t *testing.T) {
	const value = "the-value-itself"
	for name, want := range map[string]bool{
		"DB_PASSWORD": true, "GITHUB_TOKEN": true, "api_key": true, "AWS_SECRET_ACCESS_KEY": true,
		"SECRET_NAME": false, "TOKEN_FILE": false, "KEYBOARD": false, "IMAGE": false,
	} {
		secrets := &secret.Set{}
		project.AddSecretVariables(secrets, map[string]string{name: value})
		if got := secrets.Mask(value) != value; got != want {
			t.Errorf("%s is masked: %t, want %t", name, got, want)
		}
	}
}
