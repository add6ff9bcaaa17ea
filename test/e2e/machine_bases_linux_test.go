//go:build machine

package e2e

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/seatrial/seatrial/internal/clustertest"
)

const imagePath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// buildSite stands in for all that a Dockerfile reaches: Docker Hub, and the servers of apt and pip. It is one server on loopback.
type buildSite struct {
	dir, url, host string
	routes         *http.ServeMux
}

// startBuildSite serves busybox, debian and python:3-slim, which testdata/bases/debian.sh makes.
func startBuildSite(t *testing.T) *buildSite {
	if os.Geteuid() != 0 {
		t.Fatal("run this as root")
	}
	s := &buildSite{dir: publicDir(t), routes: http.NewServeMux()}
	s.routes.Handle("/", http.FileServer(http.Dir(filepath.Join(s.dir, "site"))))
	s.routes.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Builds have this server as their proxy, so that none reaches another host.
		if r.Method == http.MethodConnect {
			t.Errorf("a build asked for %s", r.Host)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		s.routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url, s.host = server.URL, server.Listener.Addr().String()

	script := exec.Command(must(filepath.Abs("testdata/bases/debian.sh")))
	script.Dir, script.Env = s.dir, append(os.Environ(), "SITE="+s.url)
	outputOf(t, script)
	s.push(t, "busybox:latest", []string{"PATH=" + imagePath}, "busybox.tar")
	s.push(t, "debian:latest", []string{"PATH=" + imagePath}, "debian.tar")
	s.push(t, "python:3-slim", []string{"PATH=" + imagePath, "PIP_INDEX_URL=" + s.url + "/pip"}, "debian.tar", "python.tar")
	return s
}

// push serves an official image whose layers are tars in the site's folder.
func (s *buildSite) push(t *testing.T, tag string, env []string, layers ...string) {
	image := must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Env: env, Cmd: []string{"sh"}},
	}))
	for _, file := range layers {
		layer := must(tarball.LayerFromFile(filepath.Join(s.dir, file), tarball.WithCompressionLevel(gzip.NoCompression)))
		image = must(mutate.AppendLayers(image, layer))
	}
	if err := remote.Write(must(name.NewTag(s.host+"/library/"+tag)), image); err != nil {
		t.Fatal(err)
	}
}

// mirrors is the key of seatrial.yaml's cluster that leads to the site.
func (s *buildSite) mirrors() string { return fmt.Sprintf("mirrors: {docker.io: [%q]}", s.url) }

// project is a seatrial.yaml with nothing but images.
func (s *buildSite) project(images string) string {
	return fmt.Sprintf("apiVersion: seatrial/v1\ncluster: {%s}\nimages: %s\n", s.mirrors(), images)
}

// nobodysHome is a home of the user nobody's. Its bin has seatrial and a few tools, and neither docker nor podman.
type nobodysHome struct {
	dir  string
	site *buildSite
}

func (s *buildSite) newHome(t *testing.T) nobodysHome {
	h := nobodysHome{dir: publicDir(t), site: s}
	const fill = `mkdir bin && cp "$0" bin/seatrial && ` +
		`for tool in sh bash env cat cut grep sed tr seq sleep base64 newuidmap newgidmap; do ln -s "$(command -v $tool)" bin; done`
	cmd := exec.Command("sh", "-c", fill, clustertest.Binary(t))
	cmd.Dir = h.dir
	outputOf(t, cmd)
	return h
}

func (h nobodysHome) write(t *testing.T, name, content string) {
	path := filepath.Join(h.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// giveAway makes nobody the owner of what has been written so far. chown would clear a file's setuid bit.
func (h nobodysHome) giveAway(t *testing.T) {
	const script = `find "$0" -type f -perm -u+s -exec chown 65534:65534 {} + -exec chmod u+s {} + -o -exec chown -h 65534:65534 {} +`
	outputOf(t, exec.Command("sh", "-c", script, h.dir))
}

// command runs setUp as root in a mount namespace of its own, and then becomes the user's command, given by a prefix such as asNobody.
func (h nobodysHome) command(setUp, user string, args ...string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-c", setUp + `exec ` + user + `env PATH="$HOME/bin" "$@"`, "sh"}, args...)...)
	cmd.Dir = h.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.dir, "HTTPS_PROXY=" + h.site.url}
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	return cmd
}

// outputOf returns the standard output of a command that must succeed.
func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var problems strings.Builder
	cmd.Stderr = &problems
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%.5000s%s", cmd.Args, err, output, &problems)
	}
	return string(output)
}

// wantToSay runs a command that must succeed, and looks for texts in all that it writes.
func wantToSay(t *testing.T, cmd *exec.Cmd, texts ...string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			t.Errorf("the output lacks %q", text)
		}
	}
}
