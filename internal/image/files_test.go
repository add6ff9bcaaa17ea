package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// buildProject builds the images of a seatrial.yaml in dir, and returns the last.
func buildProject(t *testing.T, store *Store, dir, images string) (imageset.Image, error) {
	t.Helper()
	must(0, os.WriteFile(filepath.Join(dir, config.FileName), []byte("apiVersion: seatrial/v1\nimages:\n"+images), 0o600))
	built, err := store.BuildAll(t.Context(), must(config.Load(dir, config.Options{})), event.Discard)
	if err != nil {
		return imageset.Image{}, err
	}
	return built[len(built)-1], nil
}

func filesIn(layer io.Reader) map[string][]byte {
	files := map[string][]byte{}
	entries := tar.NewReader(layer)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files[must(header, err).Name] = must(io.ReadAll(entries))
	}
}

func TestFilesGoWhereCopyPutsThem(t *testing.T) {
	dir := folder(t, map[string]string{"base/usr/bin/sh": "", "base/tmp/x": "", "tool": "", "src/main.py": "", "src/bin/run": ""})
	must(0, os.Symlink("usr/bin", filepath.Join(dir, "base/bin")))
	must(0, os.Symlink("main.py", filepath.Join(dir, "src/link")))
	modes := map[string]fs.FileMode{"tool": 0o751, "src": 0o755, "src/main.py": 0o640, "src/bin": 0o700, "src/bin/run": 0o755}
	for name, mode := range modes {
		must(0, os.Chmod(filepath.Join(dir, name), mode))
	}
	store := OpenStore(t.TempDir())
	for keys, want := range map[string]string{
		"files: {/opt/named: tool}":        "opt/named 751",
		"files: {/opt/: tool}":             "opt/tool 751",
		"files: {/opt: [tool]}":            "opt/tool 751",
		"files: {/tmp: tool}":              "tmp/tool 751",
		"files: {/bin: tool}":              "usr/bin/tool 751",
		"files: {/app: src}":               "app 755, app/bin 700, app/bin/run 755, app/link 777 main.py, app/main.py 640",
		"files: {/: src}":                  "usr/bin/run 755, link 777 main.py, main.py 640",
		"files: {/a: src/link}":            "a 640",
		"links: {/bin/bash: /bin/sh}":      "usr/bin/bash 777 /bin/sh",
		"links: {/tmp: /bin/sh}":           ":4:30: /tmp is a folder in the image; give the link's own path, such as /tmp/sh",
		"files: {/tool/: tool, /: [tool]}": "at /tool, which is a folder in the image",
	} {
		built, err := buildProject(t, store, dir, "- {name: a, dir: base}\n- {name: b, base: a, "+keys+"}")
		if err != nil {
			_, isInput := errors.AsType[*input.Error](err)
			if !isInput || !strings.HasSuffix(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", keys, err, want)
			}
			continue
		}
		var entries []string
		for _, header := range must(store.headersOf(must(store.Config(built.ID)).RootFS.DiffIDs[1])) {
			entries = append(entries, strings.TrimSpace(fmt.Sprintf("%s %o %s", header.Name, header.Mode, header.Linkname)))
		}
		if got := strings.Join(entries, ", "); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

func TestAChangeToAFileOrItsModeGivesANewImage(t *testing.T) {
	store, dir := OpenStore(t.TempDir()), folder(t, map[string]string{"src/a": "one"})
	isCached := func() bool {
		return must(buildProject(t, store, dir, "- {name: a, base: scratch, files: {/app: src}}")).Cached
	}
	if isCached() || !isCached() {
		t.Error("the same files were not built exactly once")
	}
	must(0, os.WriteFile(filepath.Join(dir, "src/a"), []byte("two"), 0o600))
	if isCached() {
		t.Error("other content gave the old image")
	}
	must(0, os.Chmod(filepath.Join(dir, "src/a"), 0o700))
	if isCached() {
		t.Error("another mode gave the old image")
	}
}

func TestSettingsGoOverTheBases(t *testing.T) {
	store, dir := OpenStore(t.TempDir()), t.TempDir()
	const base = "- {name: a, base: scratch, command: [a], cmd: [b], user: c, workingDir: /d, containerEnv: {PATH: /e}}\n"
	a, b, path := []string{"a"}, []string{"b"}, []string{"PATH=/e"}
	for keys, want := range map[string]v1.Config{
		"user: 1":                    {Entrypoint: a, Cmd: b, User: "1", WorkingDir: "/d", Env: path},
		"command: [b]":               {Entrypoint: b, User: "c", WorkingDir: "/d", Env: path},
		"command: [], cmd: [a]":      {Cmd: a, User: "c", WorkingDir: "/d", Env: path},
		"cmd: [a], workingDir: /app": {Entrypoint: a, Cmd: a, User: "c", WorkingDir: "/app", Env: path},
		`containerEnv: {PATH: "/f:$PATH:$${PATH}:$PATHS", A: $PATH}`: {
			Entrypoint: a, Cmd: b, User: "c", WorkingDir: "/d", Env: []string{"A=$PATH", "PATH=/f:/e:/e:$PATHS"},
		},
	} {
		built := must(buildProject(t, store, dir, base+"- {name: b, base: a, "+keys+"}"))
		if got := must(store.Config(built.ID)).Config; !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", keys, got, want)
		}
	}
}

func TestWhiteoutsHideOnlyWhatIsBeneath(t *testing.T) {
	layer := func(names ...string) []*tar.Header {
		var headers []*tar.Header
		for _, name := range names {
			header := &tar.Header{Name: name, Typeflag: tar.TypeReg}
			if strings.HasSuffix(name, "/") {
				header.Typeflag = tar.TypeDir
			}
			headers = append(headers, header)
		}
		return headers
	}
	image := tree{"/": ""}
	image.apply(layer("./", "a/old/", "b/old/", "c/old/", "bb/"))
	image.apply(layer("a/new/", "a/.wh..wh..opq", ".wh.b", "c"))
	if got := slices.Sorted(maps.Keys(image)); !slices.Equal(got, []string{"/", "/a", "/a/new", "/bb"}) {
		t.Errorf("the folders are %q", got)
	}
}

func TestLinksResolveAsOnADisk(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		root := must(filepath.EvalSymlinks(t.TempDir()))
		must(0, os.MkdirAll(filepath.Join(root, "a/b"), 0o700))
		image := tree{"/": "", "/a": "", "/a/b": ""}
		paths := rapid.StringMatching(`(a|b|l|\.\.)(/(a|b|l|\.\.)){0,2}`)
		for _, link := range []string{"/l", "/a/l", "/a/b/l"} {
			image[link] = paths.Draw(r, link)
			must(0, os.Symlink(image[link], root+link))
		}
		name := "/" + paths.Draw(r, "name")
		got := image.resolve(name)
		onDisk, err := filepath.EvalSymlinks(root + name)
		if want, inside := strings.CutPrefix(onDisk+"/", root); err == nil && inside && got != filepath.Clean(want) {
			r.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestTimeZonesComeFromGoOrElseFromTheMachine(t *testing.T) {
	zonesOf := func(layer content) map[string][]byte {
		var written strings.Builder
		must(0, layer(&written))
		return filesIn(strings.NewReader(written.String()))
	}
	tokyo := zonesOf(zonesLayer(t.Context()))["usr/share/zoneinfo/Asia/Tokyo"]
	if _, offset := time.Unix(0, 0).In(must(time.LoadLocationFromTZData("Tokyo", tokyo))).Zone(); offset != 9*60*60 {
		t.Errorf("Tokyo is %d s ahead", offset)
	}
	machine := folder(t, map[string]string{"Asia/Tokyo": "zone", "right/Asia/Tokyo": "", "localtime": ""})
	must(0, os.Symlink("Asia/Tokyo", filepath.Join(machine, "Japan")))
	must(0, os.Symlink(".", filepath.Join(machine, "posix")))
	want := map[string][]byte{"usr/share/zoneinfo/Asia/Tokyo": []byte("zone"), "usr/share/zoneinfo/Japan": []byte("zone")}
	if got := zonesOf(zonesFrom("absent.zip", machine)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
	if got := zonesOf(zonesFrom("absent.zip", "absent")); len(got) != 0 {
		t.Errorf("got %q", got)
	}
}
