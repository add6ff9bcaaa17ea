//go:build machine

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestMachineBuildsDockerfilesWithNoEngine(t *testing.T) {
	site := startBuildSite(t)
	for name, test := range map[string]func(*testing.T, *buildSite){
		"like podman":         agreeWithPodman,
		"python":              func(t *testing.T, s *buildSite) { testPythonOperator(t, s, withSubordinateIDs) },
		"python, with one id": func(t *testing.T, s *buildSite) { testPythonOperator(t, s, withOneID, "you have only one user id") },
		"on other machines":   buildOnOtherMachines,
		"cut short":           cutBuildsShort,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, site)
		})
	}
}

func testPythonOperator(t *testing.T, site *buildSite, ids string, warnings ...string) {
	home := site.newHome(t)
	for _, file := range must(txtar.ParseFile("testdata/machine/python-operator.txtar")).Files {
		home.write(t, "operator/"+file.Name, strings.ReplaceAll(string(file.Data), "MIRRORS", site.mirrors()))
	}
	home.giveAway(t)
	wantToSay(t, home.command(ids, asNobody, "seatrial", "test", "operator"), append(warnings, "1 passed")...)
}

// newBuildProject is a project in the folder app, with one image.
func newBuildProject(t *testing.T, site *buildSite, dockerfile string) nobodysHome {
	home := site.newHome(t)
	home.write(t, "app/Dockerfile", dockerfile)
	home.write(t, "app/seatrial.yaml", site.project("[{name: app, dockerfile: Dockerfile}]"))
	home.giveAway(t)
	return home
}

func buildOnOtherMachines(t *testing.T, site *buildSite) {
	const dockerfile = `FROM busybox
RUN mkdir -p /data/old && chown 1000 /data
RUN --mount=type=cache,target=/cache rm -r /data/old && chown 7 /cache
USER 1000
RUN touch /data/new && test "$(ls /data)" = new
`
	const overlay = "mkdir -p .cache lower upper work && chown 65534:65534 upper && " +
		"mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay .cache && "
	for name, c := range map[string]struct{ setUp, user string }{
		"root, with a private binary":       {setUp: "chown -R 0:0 . && chmod 700 bin/seatrial && "},
		"a cache on overlayfs, as in a pod": {setUp: overlay + withSubordinateIDs, user: asNobody},
		"a strict umask":                    {setUp: withSubordinateIDs + "umask 077 && ", user: asNobody},
	} {
		t.Run(name, func(t *testing.T) {
			home := newBuildProject(t, site, dockerfile)
			const script = `seatrial run app -- sh -c : && seatrial cache prune && echo left: .cache/seatrial/layers/v1/*/*`
			wantToSay(t, home.command(c.setUp, c.user, "sh", "-c", script), "left: .cache/seatrial/layers/v1/*/*")
		})
	}
}

// The step's files belong to another user than the one who clears them.
func cutBuildsShort(t *testing.T, site *buildSite) {
	running := make(chan struct{}, 1)
	site.routes.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) {
		running <- struct{}{}
		<-r.Context().Done()
	})
	const dockerfile = "FROM busybox\nUSER 1000\nRUN mkdir -m 700 /tmp/own; touch /tmp/own/file; setsid sleep 1h & wget %s/hang\n"
	home := newBuildProject(t, site, fmt.Sprintf(dockerfile, site.url))
	for _, c := range []struct {
		signal  syscall.Signal
		builder bool
	}{{signal: syscall.SIGINT}, {signal: syscall.SIGKILL}, {signal: syscall.SIGKILL, builder: true}} {
		cmd := home.command(withSubordinateIDs, asNobody, "seatrial", "run", "app", "--", "env")
		var output strings.Builder
		cmd.Stderr = &output
		must(0, cmd.Start())
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		select {
		case <-running:
		case err := <-ended:
			t.Fatalf("%v\n%s", err, &output)
		}
		tree := descendants(t, cmd.Process.Pid)
		if c.builder {
			signalByName(tree, "seatrial:builder", c.signal)
		}
		_ = cmd.Process.Signal(c.signal)
		<-ended
		wantAllToExit(t, tree)
		if c.builder {
			outputOf(t, home.command(withSubordinateIDs, asNobody, "seatrial", "down", "app"))
		}
		if left := must(filepath.Glob(home.dir + "/.cache/seatrial/layers/v1/*/step-*.partial")); len(left) > 0 {
			t.Errorf("%+v left %q", c, left)
		}
	}
}

// TestGoExamplesFromTheirDockerfiles is `make test-dockerfiles`. It compiles each example's dependencies with an empty cache.
func TestGoExamplesFromTheirDockerfiles(t *testing.T) {
	site := startBuildSite(t)
	goEnv := func(name string) string { return strings.TrimSpace(outputOf(t, exec.Command("go", "env", name))) }
	site.routes.Handle("/go/", http.StripPrefix("/go", http.FileServer(http.Dir(filepath.Join(goEnv("GOMODCACHE"), "cache", "download")))))
	outputOf(t, exec.Command("tar", "-chf", site.dir+"/go.tar", "-C", goEnv("GOROOT"), "--transform=s,^.,usr/local/go,", "."))
	env := []string{"PATH=/usr/local/go/bin:" + imagePath, "GOPATH=/go", "GOPROXY=" + site.url + "/go"}
	site.push(t, "golang:1.26", env, "debian.tar", "go.tar")

	for example, key := range map[string]string{"peerpods": "target: %s", "nsx": "args: {COMMAND: %s}"} {
		t.Run(example, func(t *testing.T) {
			source := must(filepath.Abs("../../examples/" + example))
			outputOf(t, exec.Command("go", "-C", source, "mod", "download"))
			home := site.newHome(t)
			outputOf(t, exec.Command("cp", "-R", source, home.dir))
			settings := string(must(os.ReadFile(source + "/seatrial.yaml")))
			for _, command := range must(os.ReadDir(source + "/cmd")) {
				built := "dockerfile: Dockerfile\n    " + fmt.Sprintf(key, command.Name())
				settings = strings.Replace(settings, "go: ./cmd/"+command.Name(), built, 1)
			}
			if !strings.Contains(settings, "\ncluster:\n") {
				settings += "cluster:\n"
			}
			home.write(t, example+"/seatrial.yaml", strings.Replace(settings, "\ncluster:\n", "\ncluster:\n  "+site.mirrors()+"\n", 1))
			home.giveAway(t)
			wantToSay(t, home.command(withSubordinateIDs, asNobody, "seatrial", "test", example), " passed in")
		})
	}
}
