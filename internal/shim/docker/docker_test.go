package docker

import (
	"encoding/json"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/shim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shell runs docker in a project's folder.
type shell struct {
	*testing.T
	session shim.Session
	stdin   string
}

func newShell(t *testing.T, files string) *shell {
	dir := t.TempDir()
	must(0, txtar.Write(txtar.Parse([]byte(files)), dir))
	t.Chdir(dir)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("DOCKER_DEFAULT_PLATFORM", "")
	t.Setenv(recipesVariable, "")
	return &shell{T: t, session: shim.Session{Dir: t.TempDir(), Project: dir, Cache: t.TempDir()}}
}

// run splits a line at spaces, and then takes ~ for a space.
func (s *shell) run(line string) (stdout, stderr string, status int) {
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "~", " ")
	}
	var out, errs strings.Builder
	status = Run(s.Context(), s.session, shim.Streams{In: strings.NewReader(s.stdin), Out: &out, Err: &errs}, args)
	s.stdin = ""
	return out.String(), errs.String(), status
}

// ok returns the output of a call that must succeed, without the last line break.
func (s *shell) ok(line string) string {
	s.Helper()
	stdout, stderr, status := s.run(line)
	if status != 0 {
		s.Fatalf("docker %s: exit status %d\n%s", line, status, stderr)
	}
	return strings.TrimSuffix(stdout, "\n")
}

func (s *shell) prints(line, want string) {
	s.Helper()
	if got := s.ok(line); got != want {
		s.Errorf("docker %s:\ngot  %q\nwant %q", line, got, want)
	}
}

func (s *shell) fails(line string, wantStatus int, want string) {
	s.Helper()
	if _, stderr, status := s.run(line); status != wantStatus || !strings.Contains(stderr, want) {
		s.Errorf("docker %s: got %d and %q, want %d and %q", line, status, stderr, wantStatus, want)
	}
}

const stages = `
-- Dockerfile --
FROM scratch AS first
ARG WORD=default
ENV WORD=$WORD
COPY file /file
FROM first
USER 1000
ENTRYPOINT ["/file"]
-- file --
text
`

func TestBuildFollowsItsFlags(t *testing.T) {
	s := newShell(t, stages)
	t.Setenv("WORD", "inherited")
	const show = " -f {{index~.Config.Env~1}},{{.Config.User}},{{.Config.Labels}},{{.Architecture}}"
	for flags, want := range map[string]string{
		"build":                                  "WORD=default,1000,map[]," + runtime.GOARCH,
		"image build --build-arg WORD=a=b,c":     "WORD=a=b,c,1000,map[]," + runtime.GOARCH,
		"buildx build --load --build-arg WORD":   "WORD=inherited,1000,map[]," + runtime.GOARCH,
		"buildx b --target first --label a=b":    "WORD=default,,map[a:b]," + runtime.GOARCH,
		"build --platform linux/aarch64,arm64":   "WORD=default,1000,map[],arm64",
		"buildx --builder x build -o type=image": "WORD=default,1000,map[]," + runtime.GOARCH,
		"-D builder build --no-cache --pull --rm --progress=plain --provenance=false --sbom false --cache-from type=gha " +
			"--cache-to type=gha,mode=max --network host --push=false --build-arg UNSET": "WORD=default,1000,map[]," + runtime.GOARCH,
	} {
		s.prints(flags+" . -t app", "")
		s.prints("inspect app"+show, want)
		s.ok("rmi app")
	}
}

func TestBuildNamesItsImage(t *testing.T) {
	s := newShell(t, stages)
	id := s.ok("build -q .")
	s.prints("images --format {{.Repository}}:{{.Tag}} --filter dangling=true", "<none>:<none>")
	s.ok("build -t b.test/app:v1 -t app --iidfile id --metadata-file meta.json .")
	s.prints("image inspect "+id[7:19]+" --format {{.Id}}{{json~.RepoTags}}", id+`["app:latest","b.test/app:v1"]`)
	s.prints("inspect -f {{.ID}} app", id)
	s.prints("images -q --filter dangling=true", "")
	var metadata map[string]string
	must(0, json.Unmarshal(must(os.ReadFile("meta.json")), &metadata))
	if written := string(must(os.ReadFile("id"))); written != id || metadata["containerimage.config.digest"] != id {
		t.Errorf("the files have %q and %v, want %s", written, metadata, id)
	}
}

func TestADockerfileComesOnStdinAndUsesLocalImages(t *testing.T) {
	s := newShell(t, stages)
	s.ok("build -t base.invalid/base:v1 .")
	s.stdin = "FROM base.invalid/base:v1\nCOPY file /again\n"
	s.ok("build --pull -f - -t one .")
	s.prints("inspect -f {{len~.RootFS.Layers}},{{.Config.User}} one", "2,1000")
	s.stdin = "FROM scratch\nCOPY --from=one /again /file\n"
	s.ok("build -t two -")
	s.stdin = "FROM scratch\nCOPY file /file\n"
	s.fails("build -", exitFailed, "file")
	if left := must(os.ReadDir(s.session.Dir)); len(left) != 0 {
		t.Errorf("the session's folder has %v", left)
	}
}

func TestImagesMoveThroughArchives(t *testing.T) {
	s := newShell(t, stages)
	id := s.ok("build -q -t app:v1 -t app:v2 --output type=docker,dest=built.tar .")
	s.prints("images -q", "")
	s.prints("load -i built.tar", "Loaded image: app:v1\nLoaded image: app:v2")
	s.ok("save app -o all.tar")
	s.ok("image save -o unnamed.tar " + id)
	piped, _, _ := s.run("save app:v2")

	s.session.Cache = t.TempDir()
	s.prints("load -q --input unnamed.tar", "Loaded image ID: "+id)
	s.stdin = piped
	s.prints("image load", "Loaded image: app:v2")
	s.prints("load -i all.tar", "Loaded image: app:v1\nLoaded image: app:v2")
	s.prints("images --no-trunc -q app:v1", id)

	s.fails("save -o none.tar app:v1 absent", exitFailed, "No such image: absent:latest")
	s.fails("load -i none.tar", exitFailed, "no such file")
	s.fails("load -i Dockerfile", exitFailed, "cannot load Dockerfile: the archive is corrupt")
}

func TestTagsAreListedAndRemoved(t *testing.T) {
	s := newShell(t, stages)
	id := s.ok("build -q -t app:v1 --label team=a .")
	s.ok("tag app:v1 app:v2")
	s.ok("image tag " + id + " b.test/team/app")
	const names = "images --format {{.Repository}}:{{.Tag}} "
	s.prints(names+"app", "app:v2\napp:v1")
	s.prints(names+"docker.io/library/app:v1", "app:v1")
	s.prints(names+"-f reference=b.test/*/* -f label=team=a", "b.test/team/app:latest")
	s.prints(names+"-f label=team=b", "")
	s.prints(`image ls --format table~{{.Tag}}\t{{.ID}} app:v1`, "TAG       IMAGE ID\nv1        "+id[7:19])
	if got := s.ok("images"); !regexp.MustCompile(`^REPOSITORY +TAG +IMAGE ID +CREATED +SIZE\nb.test/team/app +latest `).MatchString(got) {
		t.Errorf("got\n%s", got)
	}

	s.fails("rmi "+id, exitFailed, "must be forced")
	s.fails("rmi app:v3 app:v2", exitFailed, "Error response from daemon: No such image: app:v3")
	s.prints("rmi -f app:v2 b.test/team/app", "Untagged: b.test/team/app:latest")
	s.prints("image rm "+id[7:19], "Untagged: app:v1\nDeleted: "+id)
	s.fails("tag app:v1 other", exitFailed, "No such image: app:v1")
	if stdout, _, status := s.run("image inspect app:v1"); stdout != "[]\n" || status != exitFailed {
		t.Errorf("inspecting what is gone: got %q and %d", stdout, status)
	}
}

func TestAPulledImageHasItsNameAndDigest(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	repository := server.Listener.Addr().String() + "/base"
	publish := func() (id, digest string) {
		content := must(random.Image(64, 1))
		file := must(content.ConfigFile())
		file.OS, file.Architecture = "linux", runtime.GOARCH
		content = must(mutate.ConfigFile(content, file))
		must(0, remote.Write(must(name.NewTag(repository)), content))
		return must(content.ConfigName()).String(), must(content.Digest()).String()
	}
	id, digest := publish()
	s := newShell(t, "-- Dockerfile --\nFROM "+repository+"\n")
	s.prints("pull "+repository, "Digest: "+digest+"\nStatus: Downloaded newer image for "+repository+":latest\n"+repository+":latest")
	s.prints("image pull -q "+repository, repository+":latest")
	s.prints("inspect -f {{.Id}},{{index~.RepoDigests~0}} "+repository+"@"+digest, id+","+repository+"@"+digest)
	s.fails("pull "+repository+":absent", exitFailed, "is not found")

	layers := func(image string) string { return s.ok("inspect -f {{.RootFS.Layers}} " + image) }
	publish()
	if got := layers(s.ok("build -q .")); got != layers(id) {
		t.Errorf("a build did not use the pulled image: %s", got)
	}
	if got := layers(s.ok("build -q --pull .")); got == layers(id) {
		t.Errorf("--pull used the earlier image: %s", got)
	}
}

func TestProbesAnswerAsScriptsExpect(t *testing.T) {
	s := newShell(t, "")
	for line, want := range map[string]string{
		"-v":      `^Docker version \d+\.\d+\.\d+, build seatrial$`,
		"version": `(?s)^Client: .*Server: `,
		"version --format {{.Server.Os}}/{{.Server.Arch}}": `^linux/` + runtime.GOARCH + `$`,
		"version -f {{.Client.APIVersion}}":                `^1\.\d+$`,
		"info":                                             `Server Version: `,
		"system info --format {{json~.SecurityOptions}}":   `^\[\]$`,
		"info --format json":                               `"OSType":"linux"`,
		"--context default context show":                   `^default$`,
		"buildx version":                                   `^github.com/docker/buildx v0\.`,
		"buildx ls":                                        `\ndefault\* +docker +running +linux/`,
		"buildx inspect mine --bootstrap":                  `^Name: +mine\n`,
		"buildx create --use --name mine --driver docker-container --platform linux/amd64,linux/arm64": `^mine$`,
		"buildx use mine": `^$`,
		"buildx rm":       `^$`,
		"buildx":          `\n  buildx build\n`,
		"buildx --help":   `\n  buildx build\n`,
		"build --help":    `--build-arg`,
	} {
		if got := s.ok(line); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("docker %s: got %q, want %s", line, got, want)
		}
	}
}

func TestWhatIsNotServedFailsByName(t *testing.T) {
	s := newShell(t, stages)
	for line, want := range map[string]string{
		"run --rm app":                    "`docker run`: it has no containers",
		"container exec node ls":          "`docker container exec`",
		"image push app":                  "`docker image push`: use `kind load docker-image`",
		"network inspect kind":            "`docker network inspect`",
		"buildx imagetools inspect app":   "`docker buildx imagetools`",
		"compose up":                      "`docker compose`",
		"-H unix:///absent images":        "--host",
		"--context remote images":         "--context remote",
		"buildx build --push -t app .":    "--push: build without it",
		"build -o type=registry .":        "pushing",
		"build -o type=image,push=true .": "pushing",
		"build -o bin .":                  "--output bin",
		"build --platform linux/amd64 --platform linux/arm64 .": "several platforms",
		"build --platform windows/amd64 .":                      "--platform windows/amd64",
		"build --network none .":                                "--network none",
		"build --novel .":                                       "unknown flag: --novel",
		"pull -a app":                                           "--all-tags",
		"images -f before=app":                                  "--filter before=app",
		"inspect --type container node":                         "--type container",
		"build https://repository.invalid/app.git":              "a URL as the context",
	} {
		s.fails(line, exitUsage, want)
	}
	for line, want := range map[string]string{
		"build":                      "Usage:  docker build [OPTIONS] PATH | -",
		"build absent":               `path "absent" not found`,
		"build -f Absent .":          "cannot read Absent",
		"build -t App .":             `invalid tag "App"`,
		"build --target absent .":    "absent",
		"inspect kind-control-plane": "No such object: kind-control-plane",
		"info -f {{.Absent}}":        `template parsing error`,
	} {
		s.fails(line, exitFailed, want)
	}
	s.prints("images -q", "")
}
