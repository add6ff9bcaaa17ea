package image

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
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

func TestWhichBuilderIsUsed(t *testing.T) {
	const silent, answers = "echo no daemon >&2; exit 1", `[ $1 = info ] && exit; echo "$*"; exit 1`
	dir := folder(t, map[string]string{"Dockerfile": "FROM scratch AS first\nFROM scratch"})
	for _, c := range []struct{ docker, key, variable, want string }{
		{docker: silent, want: ", built by seatrial"},
		{docker: answers, key: "seatrial", variable: "docker", want: ", built by seatrial"},
		{docker: answers, variable: "seatrial", want: ", built by seatrial"},
		{docker: answers, want: " --target first "},
		{docker: answers, key: "docker", variable: "seatrial", want: "docker build failed"},
		{docker: silent, key: "docker", want: `app: its "builder" is docker, and docker does not answer (no daemon); start its daemon`},
		{docker: answers, variable: "nerdctl", want: "SEATRIAL_BUILDER names nerdctl, which is not on the PATH"},
	} {
		fakeTools(t, scripts{"docker": c.docker})
		t.Setenv("SEATRIAL_BUILDER", c.variable)
		spec := config.Image{Name: "app", Dockerfile: filepath.Join(dir, "Dockerfile"), Context: dir, Target: "first", Builder: c.key}
		var events []event.Event
		emit := func(e event.Event) { events = append(events, e) }
		_, err := OpenStore(t.TempDir()).BuildAll(t.Context(), &config.Config{Images: []config.Image{spec}}, emit)
		if got := outputOrError(fmt.Sprint(events), err); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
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
