package image

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
)

type scripts = map[string]string

// fakeTools makes shell scripts the only programs on the PATH, so that no real engine or host is reached.
func fakeTools(t *testing.T, tools scripts) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(dir, "absent.sock"))
	t.Setenv("SEATRIAL_BUILDER", "")
	for name, script := range tools {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
}

func outputOrError(output string, err error) string {
	if err != nil {
		return err.Error()
	}
	return output
}

func TestADockerfileNeedsABuilderThatAnswers(t *testing.T) {
	fakeTools(t, scripts{"docker": "echo no daemon >&2; exit 1"})
	_, err := tryBuild(t, OpenStore(t.TempDir()), config.Image{Name: "app", Dockerfile: "Dockerfile", Context: "."})
	const want = `cannot build the image app: "dockerfile" needs a builder, and docker does not answer (no daemon); start its daemon`
	if !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v", err)
	}
}

func TestAFailedBuilderShowsItsLastLines(t *testing.T) {
	fakeTools(t, scripts{"docker": `[ $1 = info ] && exit; i=0; while [ $i -lt 40 ]; do i=$((i+1)); echo "line $i"; done; exit 1`})
	_, err := tryBuild(t, OpenStore(t.TempDir()), config.Image{Name: "app", Dockerfile: "Dockerfile", Context: "."})
	got := fmt.Sprint(err)
	if !strings.Contains(got, "docker build failed: exit status 1\nline 11\n") || !strings.HasSuffix(got, "\nline 40") {
		t.Errorf("got %s", got)
	}
}

func TestOverSSH(t *testing.T) {
	const always = "-o BatchMode=yes -o StrictHostKeyChecking=yes -o ConnectTimeout=15 -T "
	for _, c := range []struct {
		settings  config.SSH
		ssh, want string
	}{
		{ssh: `printf %s "$*"`, want: always + "-- node " + defaultCtr + " -n k8s.io images list"},
		{
			settings: config.SSH{User: "me", Port: 2222, Identity: "key", KnownHosts: "100% known", Ctr: "k3s ctr"},
			ssh:      `printf %s "$*"`,
			want: always + `-o UserKnownHostsFile="100%% known" -o IdentitiesOnly=yes -i key -l me -p 2222 ` +
				"-- node k3s ctr -n k8s.io images list",
		},
		{ssh: "echo Host key verification failed. >&2; exit 255", want: "its host key is not known;"},
		{ssh: "echo REMOTE HOST IDENTIFICATION HAS CHANGED >&2; exit 255", want: "its host key is not the known one;"},
		{ssh: "echo ctr: not found >&2; exit 127", want: "ctr: not found"},
		{ssh: "exit 255", want: "ssh: exit status 255"},
	} {
		fakeTools(t, scripts{"ssh": c.ssh})
		if got := outputOrError(OverSSH(c.settings, "node").Ctr(t.Context(), nil, "images", "list")); !strings.HasPrefix(got, c.want) {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
