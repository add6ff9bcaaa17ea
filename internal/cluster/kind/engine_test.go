package kind

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakeEngine is the script of an engine with an id and nodes. It notes what it removes in the file "removed" beside it.
func fakeEngine(id, nodes string) string {
	return fmt.Sprintf(`case $1 in info) echo %s;; ps) printf %q;; rm) echo "${0##*/}" >>"${0%%/*}/removed";; esac`, id, nodes)
}

const noDaemon = "echo no daemon >&2; exit 1"

type engines = map[string]string

// install makes fake engines the only programs on the PATH, and returns their folder.
func install(t *testing.T, scripts engines) string {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "")
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDeleteAsksTheEngineThatMadeTheCluster(t *testing.T) {
	empty, running := fakeEngine("one", ""), fakeEngine("one", "dev-control-plane")
	for name, c := range map[string]struct {
		// atCreate is nil for a cluster of a release that kept no record.
		atCreate, atDelete engines
		removedBy, err     string
	}{
		"docker":             {engines{"docker": empty}, engines{"docker": running}, "docker", ""},
		"nerdctl":            {engines{"nerdctl": empty}, engines{"nerdctl": running}, "nerdctl", ""},
		"docker came back":   {engines{"docker": noDaemon, "podman": empty}, engines{"docker": empty, "podman": running}, "podman", ""},
		"docker left":        {engines{"docker": empty}, engines{"podman": empty}, "", "made with docker, and docker is not on the PATH"},
		"the daemon stopped": {engines{"docker": empty}, engines{"docker": noDaemon, "podman": empty}, "", "does not answer (no daemon)"},
		"another daemon": {
			engines{"docker": empty}, engines{"docker": fakeEngine("two", "")}, "", `"one", and docker now reaches "two"`,
		},
		"the id has changed":  {engines{"docker": fakeEngine("two", "")}, engines{"docker": running}, "docker", ""},
		"deleted by the user": {engines{"docker": empty}, engines{"docker": empty}, "", ""},
		"nothing was made":    {engines{"docker": noDaemon}, engines{}, "", ""},

		"no record":                  {nil, engines{"docker": noDaemon, "podman": running}, "podman", ""},
		"no record, and no nodes":    {nil, engines{"docker": empty, "podman": empty}, "", ""},
		"no record, and no engine":   {nil, engines{}, "", "no container engine is on the PATH"},
		"no record, and one is down": {nil, engines{"docker": noDaemon, "podman": empty}, "", "docker does not answer"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := kindCluster{name: "dev", dir: t.TempDir()}
			if c.atCreate != nil {
				install(t, c.atCreate)
				_, _ = cluster.chooseEngine(t.Context())
			}
			dir := install(t, c.atDelete)
			err := cluster.Delete()
			if (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
				t.Errorf("got %v, want %q", err, c.err)
			}
			if removed, _ := os.ReadFile(filepath.Join(dir, "removed")); strings.TrimSpace(string(removed)) != c.removedBy {
				t.Errorf("the nodes were removed by %q, want %q", removed, c.removedBy)
			}
		})
	}
}
