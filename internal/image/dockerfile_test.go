package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// contextOf makes a folder whose modes do not depend on the umask. "-> x" is a symbolic link.
func contextOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		full := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(full), 0o755))
		for parent := filepath.Dir(full); parent != dir; parent = filepath.Dir(parent) {
			must(0, os.Chmod(parent, 0o755))
		}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(0, os.Symlink(target, full))
			continue
		}
		must(0, os.WriteFile(full, []byte(text), 0o644))
		must(0, os.Chmod(full, 0o644))
	}
	return dir
}

func buildOf(dir, text string) DockerfileBuild {
	return DockerfileBuild{Context: dir, Dockerfile: filepath.Join(dir, "Dockerfile"), Text: []byte(text)}
}

// flattened lists an image as go-containerregistry extracts it. It shows modes and owners unless they are the usual ones.
func flattened(store *Store, id string) string {
	stream := mutate.Extract(must(partial.UncompressedToImage(storedImage{store, must(v1.NewHash(id))})))
	defer func() { _ = stream.Close() }()
	var lines []string
	for members := tar.NewReader(stream); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			slices.Sort(lines)
			return strings.Join(lines, " ")
		}
		line, usual := path.Clean(must(header, err).Name), int64(0o644)
		switch header.Typeflag {
		case tar.TypeDir:
			line, usual = line+"/", 0o755
		case tar.TypeSymlink:
			line, usual = line+"->"+header.Linkname, 0o777
		case tar.TypeLink:
			line += "=>" + header.Linkname
		default:
			line += "=" + strings.TrimSpace(string(must(io.ReadAll(members))))
		}
		if header.Mode != usual || header.Uid != 0 || header.Gid != 0 {
			line += fmt.Sprintf("(%o,%d:%d)", header.Mode, header.Uid, header.Gid)
		}
		lines = append(lines, line)
	}
}

// tarOf gives each regular file the content "x".
func tarOf(headers ...tar.Header) string {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, header := range headers {
		if header.Typeflag == 0 {
			header.Size, header.Mode = 1, header.Mode|0o644
		}
		must(0, archive.WriteHeader(&header))
		must(archive.Write([]byte("x")[:header.Size]))
	}
	must(0, archive.Close())
	return data.String()
}

func compressed(text string, wrap func(io.Writer) io.WriteCloser) string {
	var data bytes.Buffer
	w := wrap(&data)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return data.String()
}

func gzipped(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }

var copiedFiles = map[string]string{
	"a.txt": "a", "b.txt": "b", "src/main.go": "m", "src/pkg/x.go": "x", "src/pkg/x_test.go": "t",
	"to-a": "-> a.txt", "to-src": "-> /src", "out": "-> ../../../../../../../../etc/passwd", "links/l": "-> nowhere",
	"passwd": "app:x:1000:2000::/:/bin/sh", "group": "staff:x:50:", "root/usr/bin/sh": "sh", "root/bin": "-> usr/bin", "more/bin/ls": "ls",
	"loop/a": "-> a/b",
	"p.tgz":  compressed(tarOf(tar.Header{Name: "d/f", Uid: 7}), gzipped),
	"p.txz":  compressed(tarOf(tar.Header{Name: "xz"}), func(w io.Writer) io.WriteCloser { return must(xz.NewWriter(w)) }),
	"p.tzst": compressed(tarOf(tar.Header{Name: "zst"}), func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }),
	"hard":   tarOf(tar.Header{Name: "z"}, tar.Header{Name: "a", Typeflag: tar.TypeLink, Linkname: "z"}),
	"tmp":    tarOf(tar.Header{Name: "d/", Typeflag: tar.TypeDir, Mode: 0o1777}),
	"up":     tarOf(tar.Header{Name: "../../up"}),
	"no.tar": "text",
}

func TestADockerfilesFiles(t *testing.T) {
	store, dir := OpenStore(t.TempDir()), contextOf(t, copiedFiles)
	const users = "COPY passwd group /etc/\n"
	const etc = "etc/ etc/group=staff:x:50: etc/passwd=app:x:1000:2000::/:/bin/sh"
	for _, c := range [][2]string{
		{"COPY a.txt /d/new", "d/ d/new=a"},
		{"COPY a.txt /d/\nCOPY b.txt /d", "d/ d/a.txt=a d/b.txt=b"},
		{"WORKDIR /w\nWORKDIR x\nCOPY *.txt none* .", "w/ w/x/ w/x/a.txt=a w/x/b.txt=b"},
		{"COPY src/pkg /p\nCOPY s*/*.go /", "main.go=m p/ p/x.go=x p/x_test.go=t"},
		{"COPY ../../a.txt to-a to-src/main.go links /", "a.txt=a l->nowhere main.go=m to-a=a"},
		{"COPY root /\nCOPY more /\nCOPY --link a.txt /bin", "bin->usr/bin usr/ usr/bin/ usr/bin/a.txt=a usr/bin/ls=ls usr/bin/sh=sh"},
		{"COPY --chown=5 --chmod=4750 a.txt /d/\nCOPY b.txt /d/", "d/(755,5:5) d/a.txt=a(4750,5:5) d/b.txt=b"},
		{"COPY --chmod=u+x,go-r a.txt /", "a.txt=a(700,0:0)"},
		{users + "COPY --chown=app a.txt /\nCOPY --chown=app:staff b.txt /", "a.txt=a(644,1000:2000) b.txt=b(644,1000:50) " + etc},
		{users + "USER app\nWORKDIR /etc/w", etc + " etc/w/(755,1000:2000)"},
		{"COPY --exclude=**/*_test.go src /", "main.go=m pkg/ pkg/x.go=x"},
		{"COPY --parents src/./**/x.go src/main.go /d", "d/ d/pkg/ d/pkg/x.go=x d/src/ d/src/main.go=m"},
		{"ARG W=w\nCOPY <<A <<-'B' /d/\n\"$W\"\nA\n\t$W\nB", `d/ d/A="w" d/B=$W`},
		{"COPY --chown=3:4 src /s\nFROM scratch\nCOPY --from=0 /s/p*/x.go /", "x.go=x(644,3:4)"},
		{"ADD p.t* no.tar /", "d/ d/f=x(644,7:0) no.tar=text xz=x zst=x"},
		{"ADD tmp /\nADD p.tgz /", "d/(1777,0:0) d/f=x(644,7:0)"},
		{"ADD up /d", "d/ d/up=x"},
		{"ADD hard /\nFROM scratch\nCOPY --from=0 / /d", "d/ d/a=x d/z=>d/a"},
		{"FROM scratch AS base\nONBUILD COPY a.txt /\nFROM base AS child\nFROM child", "a.txt=a"},
		{"FROM absent.invalid/unused\nRUN --mount=type=ssh false\nFROM scratch", ""},
	} {
		id, err := store.BuildDockerfile(t.Context(), buildOf(dir, "# syntax=docker/dockerfile:1.7-labs\nFROM scratch\n"+c[0]))
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if got := flattened(store, id); got != c[1] {
			t.Errorf("%s\ngot  %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestAddUnpacksBzip2AndSparseFiles(t *testing.T) {
	// Go can write neither. This is GNU tar's archive of "bz", and of "holes", which has 8 KiB of zeros before its text.
	const packed = "QlpoOTFBWSZTWU9Z0acAAKX7gNmRAAhAAX0ACAl2RZ8QBCggAHISoI0AAAAPRBJFTbVGT9U0GJ6g0DQv/R50w33kEsADWgCsYEi3g7qU7PyaSC" +
		"ghDIXWdRtPQ6egAsa10rrSKEDjKRsV05xFa1w1l44bKVLD4hBOE6ej0GQEHlcBahQfi7kinChIJ6zo04A="
	store, dir := OpenStore(t.TempDir()), contextOf(t, map[string]string{"p": string(must(base64.StdEncoding.DecodeString(packed)))})
	got := flattened(store, must(store.BuildDockerfile(t.Context(), buildOf(dir, "FROM scratch\nADD p /"))))
	if got != "bz=bz holes="+string(make([]byte, 8192))+"end" {
		t.Errorf("got %q", got)
	}
}

func TestADockerfilesSettings(t *testing.T) {
	store, dir := OpenStore(t.TempDir()), t.TempDir()
	store.BuildFor("s390x")
	for _, c := range [][2]string{
		{"ENV A=1\nENV A=2 B=$A", `{"Env":["A=2","B=1"]}`},
		{"ARG GIVEN=no\nARG D=${GIVEN}d G\nENV V=$D,$G,$HIDDEN,$UNDECLARED", `{"Env":["V=yesd,g,,"]}`},
		{"ARG A=1\nFROM base\nLABEL a=$A\nARG TARGETPLATFORM\nLABEL p=$TARGETPLATFORM", `{"Labels":{"a":"1","p":"linux/s390x"}}`},
		{"ARG A=1\nFROM scratch\nUSER u$A", `{"User":"u"}`},
		{"CMD a $B\nENTRYPOINT [\"e\"]", `{"Cmd":["/bin/sh","-c","a $B"],"Entrypoint":["e"]}`},
		{"CMD a\nFROM base\nSHELL [\"bash\"]\nENTRYPOINT e", `{"Entrypoint":["bash","e"],"Shell":["bash"]}`},
		{"ARG P=\"80 53/UDP\"\nEXPOSE $P 1-2", `{"ExposedPorts":{"1/tcp":{},"2/tcp":{},"53/udp":{},"80/tcp":{}}}`},
		{"VOLUME /v\nSTOPSIGNAL SIGINT\nONBUILD ENV A=1", `{"OnBuild":["ENV A=1"],"Volumes":{"/v":{}},"StopSignal":"SIGINT"}`},
		{"HEALTHCHECK --retries=2 CMD ok", `{"Healthcheck":{"Test":["CMD-SHELL","ok"],"Retries":2}}`},
	} {
		request := buildOf(dir, "ARG G=g HIDDEN=h BASE=scratch\nFROM $BASE AS base\n"+c[0])
		request.Args = map[string]string{"GIVEN": "yes", "UNDECLARED": "u"}
		file := must(store.Config(must(store.BuildDockerfile(t.Context(), request))))
		if file.Config.Env[0] != defaultPath || file.Config.WorkingDir != "/" || file.Architecture != "s390x" {
			t.Errorf("%s: got %+v", c[0], file)
		}
		file.Config.Env, file.Config.WorkingDir = file.Config.Env[1:], ""
		if got := string(must(json.Marshal(file.Config))); got != c[1] {
			t.Errorf("%s\ngot  %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestMistakesInADockerfile(t *testing.T) {
	store, dir := OpenStore(t.TempDir()), contextOf(t, copiedFiles)
	t.Chdir(dir)
	const not = "Dockerfile:2: seatrial's builder does not support "
	for _, c := range [][2]string{
		{"", "Dockerfile: file with no instructions"},
		{"ARG A", "Dockerfile: there is no FROM"},
		{"FROM scratch\nCOPPY a b", "Dockerfile:2: unknown instruction: COPPY (did you mean COPY?)"},
		{"FROM scratch\nCOPY --nothing a b", "Dockerfile:2: unknown flag: --nothing"},
		{"# syntax=example.com/other\nFROM scratch", "Dockerfile:1: seatrial's builder does not support the frontend example.com/other"},
		{"FROM $BASE", "Dockerfile:1: $BASE is empty"},
		{"\nFROM --platform=windows/amd64 scratch", not + "the platform windows/amd64"},
		{"FROM absent.invalid/x\nRUN --mount=type=ssh true", not + "RUN --mount=type=ssh"},
		{"FROM absent.invalid/x\nRUN --mount=type=secret,id=a,required true", not + "RUN --mount=type=secret,required"},
		{"FROM absent.invalid/x\nRUN --security=insecure true", not + "RUN --security=insecure"},
		{"FROM absent.invalid/x\nRUN --device=gpu true", not + "RUN --device"},
		{"FROM absent.invalid/x\nADD https://absent.invalid/x.git#main /", not + "ADD of a Git repository"},
		{"FROM --platform=linux/mips scratch\nRUN true", not + "RUN "},
		{"FROM scratch\nCOPY absent /", "Dockerfile:2: absent is not in the build context"},
		{"FROM scratch\nCOPY out /", "Dockerfile:2: out leads through a symbolic link to something that is not in the build context"},
		{"FROM scratch\nCOPY --from=b a /\nFROM scratch AS b\nCOPY --from=0 a /", "Dockerfile:2: there is no stage b before this one"},
		{"FROM scratch AS a\nFROM scratch\nCOPY --from=a x /", "Dockerfile:3: /x is not in a"},
		{"FROM scratch\nCOPY --chown=app a.txt /", `Dockerfile:2: the image's /etc/passwd has no user "app"`},
		{"FROM scratch\nCOPY --chmod=99 a.txt /", "Dockerfile:2: --chmod=99 is not a mode"},
		{"FROM scratch\nCOPY a.txt /f\nCOPY src /f", "Dockerfile:3: /f is in the image, and is not a folder"},
		{"FROM scratch\nCOPY loop /\nWORKDIR /a", "Dockerfile:3: /a is in the image, and is not a folder"},
		{"FROM scratch\nEXPOSE http", `Dockerfile:2: "http" is not a port`},
	} {
		_, err := store.BuildDockerfile(t.Context(), buildOf(dir, c[0]))
		if _, isMistake := errors.AsType[*input.Error](err); !isMistake || !strings.HasPrefix(err.Error(), c[1]) {
			t.Errorf("%s\ngot  %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestDockerignore(t *testing.T) {
	store := OpenStore(t.TempDir())
	files := map[string]string{
		".dockerignore":      "# as Kubebuilder writes it\n**\n!**/*.go\n**/*_test.go\n!go.mod\n",
		"other.dockerignore": "*ignore\n/a\n!a/b/c.go",
		"go.mod":             "m", "a/b/c.go": "c", "a/b/c_test.go": "t", "bin/tool": "x",
	}
	dir := contextOf(t, files)
	request := buildOf(dir, "FROM scratch\nCOPY . .")
	if got := flattened(store, must(store.BuildDockerfile(t.Context(), request))); got != "a/ a/b/ a/b/c.go=c go.mod=m" {
		t.Errorf("got %s", got)
	}
	request.Dockerfile = filepath.Join(dir, "other")
	if got := flattened(store, must(store.BuildDockerfile(t.Context(), request))); got != "a/ a/b/ a/b/c.go=c bin/ bin/tool=x go.mod=m" {
		t.Errorf("with the Dockerfile's own file, got %s", got)
	}
	_, err := store.BuildDockerfile(t.Context(), buildOf(dir, "FROM scratch\nCOPY bin/tool ."))
	if !strings.Contains(fmt.Sprint(err), "Dockerfile:2: bin/tool is excluded by ") {
		t.Errorf("got %v", err)
	}
}

func TestAddDownloads(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count := requests.Add(1)
		switch r.URL.Path {
		case "/count":
			_, _ = fmt.Fprint(w, count)
		case "/p.tgz":
			_, _ = io.WriteString(w, copiedFiles["p.tgz"])
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	store, dir := OpenStore(t.TempDir()), t.TempDir()
	pinned := fmt.Sprintf("--unpack --checksum=sha256:%x URL/p.tgz /", sha256.Sum256([]byte(copiedFiles["p.tgz"])))
	for _, c := range [][2]string{
		{"URL/count /d/", "d/ d/count=1(600,0:0)"},
		{"--chmod=644 URL/count /f", "f=2"},
		{pinned, "d/ d/f=x(644,7:0)"},
		{pinned, "d/ d/f=x(644,7:0)"},
		{"URL/count /f", "f=4(600,0:0)"},
		{"--checksum=sha256:" + strings.Repeat("0", 64) + " URL/count /", "it has changed, or the checksum is wrong"},
		{"URL/absent?token=secret /", "Dockerfile:2: cannot download " + server.URL + "/absent: 404 Not Found"},
	} {
		var progress strings.Builder
		request := buildOf(dir, "FROM scratch\nADD "+strings.Replace(c[0], "URL", server.URL, 1))
		request.Progress = &progress
		id, err := store.BuildDockerfile(t.Context(), request)
		got := fmt.Sprint(err)
		if err == nil {
			got = flattened(store, id)
		}
		if !strings.HasSuffix(got, c[1]) || strings.Contains(progress.String(), "secret") {
			t.Errorf("%s\ngot  %s\nwant %s\n%s", c[0], got, c[1], &progress)
		}
	}
}

func TestADockerfileBuildsOnAnEarlierImage(t *testing.T) {
	store := OpenStore(t.TempDir())
	dir := contextOf(t, map[string]string{"base/f": "f", "Dockerfile": "FROM base:v1 AS a\nCOPY --from=base /f /g\nFROM scratch"})
	project := &config.Config{Images: []config.Image{
		{Name: "base", Dir: filepath.Join(dir, "base")},
		{Name: "app", Dockerfile: filepath.Join(dir, "Dockerfile"), Context: dir, Builder: "seatrial", Target: "A"},
	}}
	if got := flattened(store, must(store.BuildAll(t.Context(), project, event.Discard))[1].ID); got != "f=f g=f" {
		t.Errorf("got %s", got)
	}
	project.Images[1].Target = "b"
	if _, err := store.BuildAll(t.Context(), project, event.Discard); !strings.Contains(fmt.Sprint(err), `there is no stage "b"`) {
		t.Errorf("got %v", err)
	}
}

func TestADockerfileIsCachedByContent(t *testing.T) {
	store, dir := OpenStore(t.TempDir()), contextOf(t, map[string]string{"f": "one", "Dockerfile": "FROM scratch\nWORKDIR /w\nCOPY f ."})
	spec := config.Image{Dockerfile: filepath.Join(dir, "Dockerfile"), Context: dir, Builder: "seatrial"}
	first := build(t, store, spec)
	must(0, os.Chtimes(filepath.Join(dir, "f"), time.Unix(1, 0), time.Unix(1, 0)))
	if touched := build(t, store, spec); first.Cached || !touched.Cached || touched.ID != first.ID {
		t.Errorf("the same files gave %+v and then %+v", first, touched)
	}
	must(0, os.WriteFile(filepath.Join(dir, "f"), []byte("two"), 0o644))
	must(0, os.Chtimes(filepath.Join(dir, "f"), time.Unix(1, 0), time.Unix(1, 0)))
	if got := flattened(store, build(t, store, spec).ID); got != "w/ w/f=two" {
		t.Errorf("got %s", got)
	}
}

func TestAStagesBaseIsPulledForItsPlatformThroughMirrors(t *testing.T) {
	origin, mirror, store := startRegistry(t), startRegistry(t), OpenStore(t.TempDir())
	own, other := imageFor(native.Architecture), imageFor("s390x")
	mirror.push("base", indexOf(own, other))
	store.BuildFor("s390x")
	request := buildOf(t.TempDir(), "ARG BASE\nFROM --platform=$BUILDPLATFORM $BASE AS build\nFROM $BASE")
	request.Args, request.Mirrors = map[string]string{"BASE": origin.host + "/base"}, config.Mirrors{origin.host: {mirror.URL}}
	for target, want := range map[string]v1.Image{"build": own, "": other} {
		request.Target = target
		got, wanted := must(store.Config(must(store.BuildDockerfile(t.Context(), request)))), must(want.ConfigFile())
		if got.Architecture != wanted.Architecture || !slices.Equal(got.RootFS.DiffIDs, wanted.RootFS.DiffIDs) {
			t.Errorf("the target %q: got %+v", target, got)
		}
	}
}

func TestTheCacheIsNoPartOfTheContext(t *testing.T) {
	dir := contextOf(t, map[string]string{"f": "f"})
	store := OpenStore(filepath.Join(dir, "cache"))
	if got := flattened(store, must(store.BuildDockerfile(t.Context(), buildOf(dir, "FROM scratch\nCOPY . .")))); got != "f=f" {
		t.Errorf("got %s", got)
	}
}

func TestAStepRunsOnceUntilItsResultIsGone(t *testing.T) {
	cache := t.TempDir()
	var runs atomic.Int32
	step := func(fresh bool, outcome error) (v1.Hash, error) {
		blob, _, err := stepCache{OpenStore(cache)}.Step(t.Context(), "key", fresh, func(w io.Writer) error {
			_, err := fmt.Fprint(w, runs.Add(1))
			return errors.Join(err, outcome)
		})
		return blob, err
	}
	wantRuns := func(when string, want int32) {
		t.Helper()
		blob := must(step(false, nil))
		if got := string(must(os.ReadFile(OpenStore(cache).path(blob)))); got != fmt.Sprint(want) || runs.Load() != want {
			t.Errorf("%s: got the result of run %s of %d, want %d", when, got, runs.Load(), want)
		}
	}
	if _, err := step(false, io.ErrUnexpectedEOF); err == nil || len(glob(Dir(cache), "partial-*", "blobs/*/*", "steps/*")) > 0 {
		t.Errorf("a failed step gave %v, and left %q", err, glob(Dir(cache), "*", "*/*"))
	}
	var builds sync.WaitGroup
	for range 4 {
		builds.Go(func() { must(step(false, nil)) })
	}
	builds.Wait()
	wantRuns("side by side", 2)
	last := must(step(true, nil))
	wantRuns("with no cache", 3)
	must(0, os.Remove(OpenStore(cache).path(last)))
	wantRuns("after the released binary has pruned", 4)
	must(OpenStore(cache).Prune(t.Context(), nil))
	if left := glob(Dir(cache), "blobs/*/*", "steps/*", "locks/step-*"); len(left) > 0 {
		t.Errorf("prune left %q", left)
	}
}
