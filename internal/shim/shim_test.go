package shim

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/process"
)

func newSession(t *testing.T, names ...string) Session {
	t.Helper()
	s := Session{Dir: t.TempDir(), Project: t.TempDir(), Names: names}
	if err := s.Install(); err != nil {
		t.Fatal(err)
	}
	return s
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFind(t *testing.T) {
	inner, outer := newSession(t, config.KindShim), newSession(t, config.Shims...)
	path := strings.Join([]string{"/usr/bin", inner.Bin(), outer.Bin()}, ":")
	for _, c := range []struct{ name, program, path, want string }{
		{"the first on the PATH", "kind", path, inner.Dir},
		{"the first that has the shim", "docker", path, outer.Dir},
		{"its own folder, with no PATH", outer.Bin() + "/kind", "", outer.Dir},
		{"its own folder before the PATH", outer.Bin() + "/kind", path, outer.Dir},
		{"a link from elsewhere", "/elsewhere/bin/kind", path, inner.Dir},
		{"outside a session", "kind", "/usr/bin", ""},
	} {
		if got, err := Find(c.program, c.path); got.Dir != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: found %q, %v; want %q", c.name, got.Dir, err, c.want)
		}
	}
}

func TestSameFile(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/home/present", "")
	if err := os.Symlink("home", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{dir + "/home/present", "link/present", true},
		{dir + "/home/.kube/config", "link/.kube/config", true},
		{dir + "/home/.kube/config", "./home//.kube/config", true},
		{dir + "/home/.kube/config", "home/.kube/other", false},
		{dir + "/home/.kube/config", ".kube/config", false},
		{dir + "/home/present", "present", false},
	} {
		if got := SameFile(c.a, c.b); got != c.want {
			t.Errorf("SameFile(%q, %q) = %v", c.a, c.b, got)
		}
	}
}

// The real make reads each Makefile. SHIM stands for the shim's path.
func TestMakefilesCallTheShims(t *testing.T) {
	for name, c := range map[string]struct{ makefile, included, want string }{
		"on the PATH":        {makefile: "KIND ?= kind\ne2e:\n\t@echo $(KIND)", want: "SHIM"},
		"in a script":        {makefile: "e2e:\n\t@echo $${KIND:-bin/kind}", want: "SHIM"},
		"a resource's kind":  {makefile: "KIND ?= Greeting\ne2e:\n\t@echo $(KIND)", want: "Greeting"},
		"passed to a script": {makefile: "KIND = bin/kind\ne2e:\n\t@echo $$KIND", want: "SHIM"},
		"a make within":      {makefile: "KIND = bin/kind\ne2e:\n\t@$(MAKE) inner\ninner:\n\t@echo $(KIND)", want: "SHIM"},
		"kind's package":     {makefile: "KIND_PKG := sigs.k8s.io/kind\ne2e:\n\t@echo $(KIND_PKG)", want: "sigs.k8s.io/kind"},
		"the user's flags":   {makefile: "KIND = bin/kind\ne2e:\n\t@echo $(MINE)", want: "kept"},
		"another engine": {
			makefile: "CONTAINER_TOOL ?= finch\nOCI_BIN := podman\ne2e:\n\t@echo $(CONTAINER_TOOL) $(OCI_BIN)",
			want:     "docker docker",
		},
		"installed by its path": {
			makefile: "LOCALBIN ?= own/bin\nKIND ?= $(LOCALBIN)/kind # a comment\n" +
				"e2e: $(KIND)\n\t@echo $(KIND)\n$(KIND):\n\t@echo install $(KIND)",
			want: "install own/bin/kind\nSHIM",
		},
		"installed by a phony target": {
			makefile: "KIND = $(shell echo own)/bin/kind\ne2e: kind\n\t@echo $(KIND)\nkind:\n\t@echo install $(KIND)",
			want:     "install own/bin/kind\nSHIM",
		},
		"named by another variable": {
			makefile: "KIND_VER := v0.1.0\nKIND_BIN := kind\nKIND ?= $(strip bin/$(KIND_BIN)-$(KIND_VER))\n" +
				"e2e: $(KIND_BIN)\n\t@echo $(KIND)\n$(KIND_BIN): $(KIND)\n$(KIND):\n\t@echo install $(KIND)",
			want: "install bin/kind-v0.1.0\nSHIM",
		},
		"with its version, in an included file": {
			makefile: "e2e: kind\n\t@echo $(KIND_BIN)\ninclude hack/tools.mk",
			included: "KIND_VERSION := v0.1.0\nKIND_BIN := bin/kind-$(KIND_VERSION)\n" +
				"kind: $(KIND_BIN)\n$(KIND_BIN):\n\t@echo install $(KIND_BIN)",
			want: "install bin/kind-v0.1.0\nSHIM",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, config.Shims...)
			write(t, s.Project+"/Makefile", c.makefile+"\n")
			write(t, s.Project+"/hack/tools.mk", c.included+"\n")
			environ := []string{"PATH=" + os.Getenv("PATH"), "MAKEFLAGS=--no-print-directory -- MINE=kept"}
			cmd := process.Command(s.Environ(environ, s.Project), "make", "e2e")
			cmd.Dir = s.Project
			output, err := cmd.CombinedOutput()
			if want := strings.ReplaceAll(c.want, "SHIM", s.Bin()+"/kind") + "\n"; err != nil || string(output) != want {
				t.Errorf("got %q, %v; want %q", output, err, want)
			}
		})
	}
}

func TestAShimThatIsOffChangesNothing(t *testing.T) {
	for name, others := range map[string][]string{
		config.KindShim:   {"DOCKER_HOST", "CONTAINER_TOOL"},
		config.DockerShim: {"KUBECONFIG", "KIND"},
	} {
		s := newSession(t, name)
		for _, variable := range append(others, "MAKEFLAGS") {
			if value, isSet := process.Lookup(s.Environ(nil, s.Project), variable); isSet {
				t.Errorf("%s alone sets %s=%s", name, variable, value)
			}
		}
	}
}
