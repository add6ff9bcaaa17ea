//go:build !quick

package builder_test

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/embedded/builder"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/image/runstep"
	"github.com/seatrial/seatrial/internal/sys/host"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// TestMain also plays seatrial's child processes.
func TestMain(m *testing.M) {
	name, isChild := reexec.ChildName()
	if !isChild {
		os.Exit(m.Run())
	}
	parent := must(reexec.Parent())
	main := builder.Main
	if name == reexec.Remover {
		main = host.RemoverMain
	}
	if err := main(parent); err != nil {
		parent.Fail(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var tool = sync.OnceValue(func() string {
	dir := must(os.MkdirTemp("", "tool-"))
	defer func() { _ = os.RemoveAll(dir) }()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "./testdata/tool")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	must(0, build.Run())
	return string(must(os.ReadFile(filepath.Join(dir, "tool"))))
})

// fixture is an image that grows by a layer with each step.
type fixture struct {
	t      *testing.T
	cache  string
	layers []v1.Hash
}

// newFixture has testdata/tool, the users root and app, and a few files.
func newFixture(t *testing.T) *fixture {
	// The name has what overlayfs' options cannot hold.
	f := &fixture{t: t, cache: filepath.Join(t.TempDir(), "a,b:c")}
	t.Cleanup(func() {
		if err := host.RemoveAll([]string{f.cache}); err != nil {
			t.Error(err)
		}
	})
	must(0, os.Mkdir(f.cache, 0o700))
	f.layers = []v1.Hash{f.layer(
		"bin/tool", tool(), "etc/passwd", "root:x:0:0::/root:/bin/sh\napp:x:1000:2000::/home/app:/bin/sh\n",
		"etc/group", "staff:x:50:app\n",
		"home/app/", "", "old/file", "old", "old/folder/file", "old", "old/gone", "old",
	)}
	return f
}

// layer stores pairs of a name and content. What is beneath home/app belongs to app.
func (f *fixture) layer(pairs ...string) v1.Hash {
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for i := 0; i < len(pairs); i += 2 {
		header := &tar.Header{Name: pairs[i], Mode: 0o755, Size: int64(len(pairs[i+1]))}
		if strings.HasPrefix(header.Name, "home/app/") {
			header.Uid, header.Gid = 1000, 2000
		}
		must(0, archive.WriteHeader(header))
		must(io.WriteString(archive, pairs[i+1]))
	}
	must(0, archive.Close())
	return f.store(content.Bytes())
}

func (f *fixture) store(layer []byte) v1.Hash {
	id, _, err := v1.SHA256(bytes.NewReader(layer))
	must(0, err)
	must(0, os.WriteFile(filepath.Join(f.cache, id.Hex), layer, 0o600))
	return id
}

// start runs the tool's commands, which are in step.Args, on the image.
func (f *fixture) start(ctx context.Context, step runstep.Step, output, layer io.Writer) error {
	runner := runstep.Runner{
		Dir:  image.UnpackedDir(f.cache),
		Open: func(id v1.Hash) (*os.File, error) { return os.Open(filepath.Join(f.cache, id.Hex)) },
	}
	step.Layers, step.Args = f.layers, append([]string{"tool"}, step.Args...)
	return runner.Run(ctx, step, output, layer)
}

// run adds a step's layer to the image, and returns its output and a line for each of the layer's entries.
func (f *fixture) run(step runstep.Step) (output, entries string) {
	f.t.Helper()
	var said, layer bytes.Buffer
	if err := f.start(f.t.Context(), step, &said, &layer); err != nil {
		f.t.Fatalf("%v\n%s", err, &said)
	}
	f.layers = append(f.layers, f.store(layer.Bytes()))
	return said.String(), describe(&layer)
}

func describe(layer io.Reader) string {
	var text strings.Builder
	for archive := tar.NewReader(layer); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return text.String()
		}
		must(0, err)
		line := fmt.Sprintf("%s %c %o %d:%d %s%s %s", header.Name, header.Typeflag, header.Mode, header.Uid, header.Gid,
			header.Linkname, must(io.ReadAll(archive)), header.PAXRecords["SCHILY.xattr.user.mark"])
		text.WriteString(strings.Join(strings.Fields(line), " ") + "\n")
	}
}

func (f *fixture) wantNoScratch() {
	f.t.Helper()
	if left := must(filepath.Glob(filepath.Join(image.UnpackedDir(f.cache), "*", "*.partial"))); len(left) > 0 {
		f.t.Errorf("the step left %q", left)
	}
}

func commands(lines ...string) runstep.Step { return runstep.Step{Args: lines} }

func wantLines(t *testing.T, got string, want ...string) {
	t.Helper()
	if joined := strings.Join(append(want, ""), "\n"); got != joined {
		t.Errorf("got:\n%swant:\n%s", got, joined)
	}
}
