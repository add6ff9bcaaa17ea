//go:build !quick

package builder_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/image/runstep"
)

func TestTheLayerHoldsTheChanges(t *testing.T) {
	f := newFixture(t)
	_, entries := f.run(commands(
		"write /old/file new", "rm /old/gone", "rm /old/folder", "mkdir /old/folder", "write /old/folder/other new",
		"mkdir /new", "write /new/a text", "chmod /new/a 0o4711", "mark /new/a marked", "ln /new/a /new/b", "symlink a /new/c",
		"fifo /new/fifo", "socket /new/socket", "write /new/\xc3\xa9 text", "chmod /new 0o1500",
	))
	wantLines(t, entries,
		"new/ 5 1500 0:0", "new/a 0 4711 0:0 text marked", "new/b 1 4711 0:0 new/a", "new/c 2 777 0:0 a", "new/fifo 6 644 0:0",
		"new/é 0 644 0:0 text",
		"old/ 5 755 0:0", "old/file 0 755 0:0 new",
		"old/folder/ 5 755 0:0", "old/folder/.wh..wh..opq 0 0 0:0", "old/folder/other 0 644 0:0 new", "old/.wh.gone 0 0 0:0",
	)
	f.wantNoScratch()
}

// The listing at the end of a step is made from overlayfs' folders, and that at the start of the next from the step's tar.
func TestTheNextStepSeesTheSameFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string {
		path := "/old"
		for range 1 + random.IntN(3) {
			path += "/" + []string{"file", "folder", "gone"}[random.IntN(3)]
		}
		return path
	}
	f := newFixture(t)
	var before string
	for range 15 {
		lines := []string{"list /old", "env SPLIT"}
		for range 25 {
			lines = append(lines, []string{
				"-write " + name() + fmt.Sprint(" ", random.Int()), "-mkdir " + name(), "-mkdir " + name(), "-rm " + name(),
				"-mv " + name() + " " + name(), "-ln " + name() + " " + name(), "-symlink folder " + name(),
				"-chmod " + name() + " 0o2750", "-chown " + name() + " 7 8", "-mark " + name() + " marked",
			}[random.IntN(10)])
		}
		output, _ := f.run(commands(append(lines, "list /old")...))
		first, last, _ := strings.Cut(output, "SPLIT=\n")
		if before != "" && first != before {
			t.Fatalf("a step left:\n%sand the next found:\n%s", before, first)
		}
		before = last
	}
}

func TestUserAndEnvironment(t *testing.T) {
	t.Setenv("https_proxy", "http://proxy.test")
	t.Setenv("no_proxy", "the machine's")
	t.Setenv("PRIVATE", "the machine's")
	f := newFixture(t)
	output, entries := f.run(runstep.Step{
		User: "app", Dir: "/home/app", Env: []string{"A=1", "no_proxy=the step's", "A=2"},
		Args: []string{"id", "pwd", "env HOME", "env A", "env https_proxy", "env no_proxy", "env PRIVATE", "write file text"},
	})
	wantLines(t, output, "1000 2000", "/home/app", "HOME=/home/app",
		"A=2", "https_proxy=http://proxy.test", "no_proxy=the step's", "PRIVATE=")
	wantLines(t, entries, "home/ 5 755 0:0", "home/app/ 5 755 1000:2000", "home/app/file 0 644 1000:2000 text")

	for user, want := range map[string]string{"": "0 0\nHOME=/root", "app:staff": "1000 50\nHOME=/home/app", "65532:7": "65532 7\nHOME=/"} {
		output, _ := f.run(runstep.Step{User: user, Args: []string{"id", "env HOME"}})
		wantLines(t, output, want)
	}
}

func TestMountsAreNotInTheLayer(t *testing.T) {
	f := newFixture(t)
	source := []v1.Hash{f.layer("source/file", "bound")}
	cache := runstep.Mount{Type: runstep.Cache, ID: "one", Target: "/var/cache/one", Mode: 0o755}
	output, entries := f.run(runstep.Step{
		Dir: "/old",
		Mounts: []runstep.Mount{
			{Type: runstep.Cache, ID: "inner", Target: "context/inner", Mode: 0o755, Locked: true},
			{Type: runstep.Bind, Layers: source, Source: "source", Target: "context", ReadOnly: true},
			{Type: runstep.Bind, Layers: source, Source: "/source/file", Target: "/writable"},
			{Type: runstep.File, Content: []byte("sesame"), Target: "/run/secrets/word", Mode: 0o400},
			{Type: runstep.Tmpfs, Target: "/old/folder"},
			cache,
		},
		Args: []string{
			"write /writable changed", "-write context/file changed", "cat context/file", "write context/inner/file text",
			"list /run/secrets/word", "write folder/file text", "write /var/cache/one/file kept",
			"cat /etc/hostname", "write /etc/hosts changed", "write /etc/resolv.conf changed", "write /dev/shm/file text",
		},
	})
	wantLines(t, output, "bound", `/run/secrets/word -r-------- 0:0 "sesame" `, "seatrial-builder\n")
	wantLines(t, entries)

	other := runstep.Mount{Type: runstep.Cache, ID: "other", Target: "/other", Mode: 0o700}
	output, _ = f.run(runstep.Step{
		Mounts: []runstep.Mount{cache, other, {Type: runstep.Bind, Layers: source, Target: "/bound"}},
		Args:   []string{"cat /var/cache/one/file", "list /other", "cat /bound/source/file", "cat /old/folder/file"},
	})
	wantLines(t, output, "kept", `/other drwx------ 0:0 "" `, "bound", "old")
}

func TestNetwork(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	step := runstep.Step{Args: []string{"dial server.test:" + port}, Hosts: []string{"127.0.0.1 server.test"}}
	f := newFixture(t)
	f.run(step)

	step.NoNetwork = true
	var output bytes.Buffer
	if err := f.start(t.Context(), step, &output, io.Discard); err == nil || !strings.Contains(output.String(), "connection refused") {
		t.Errorf("with no network: %v: %s", err, &output)
	}
}

func TestFailures(t *testing.T) {
	f := newFixture(t)
	mounting := func(mount runstep.Mount) runstep.Step { return runstep.Step{Mounts: []runstep.Mount{mount}} }
	for want, step := range map[string]runstep.Step{
		"exit status 7":                          commands("write /file text", "exit 7"),
		"finding USER nobody in the image":       {User: "nobody"},
		`"tool": executable file not found`:      {Env: []string{"PATH=/old"}},
		"/.wh.file: in an image, a name that":    commands("write /.wh.file text"),
		"at /m: its source /none does not exist": mounting(runstep.Mount{Type: runstep.Bind, Source: "/none", Target: "/m"}),
		"at .: it would hide the whole image":    mounting(runstep.Mount{Type: runstep.Tmpfs, Target: "."}),
		"at /old: a file cannot be mounted on a": mounting(runstep.Mount{Type: runstep.File, Target: "/old"}),
	} {
		if err := f.start(t.Context(), step, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		f.wantNoScratch()
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestAFailureToStoreTheLayerIsReturned(t *testing.T) {
	full := errors.New("the disk is full")
	disk := writerFunc(func([]byte) (int, error) { return 0, full })
	err := newFixture(t).start(t.Context(), commands("chmod /bin/tool 0o700"), io.Discard, disk)
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

// Run waits for the end of the output, which the daemon holds open for as long as it lives.
func TestNoProcessOutlivesTheStep(t *testing.T) {
	f := newFixture(t)
	f.run(commands("daemon"))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupt := writerFunc(func(data []byte) (int, error) {
		cancel()
		return len(data), nil
	})
	step := commands("daemon", "write /file text", "pwd", "hang")
	if err := f.start(ctx, step, interrupt, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.wantNoScratch()
}

func TestStepsRunSideBySide(t *testing.T) {
	f := newFixture(t)
	results := make(chan error)
	const steps = 4
	for range steps {
		go func() {
			cache := runstep.Mount{Type: runstep.Cache, ID: "one", Target: "/cache", Mode: 0o755, Locked: true}
			// Making a link fails if another step is using the cache.
			step := runstep.Step{Mounts: []runstep.Mount{cache}, Args: []string{"symlink x /cache/busy", "list /bin", "rm /cache/busy"}}
			results <- f.start(t.Context(), step, io.Discard, io.Discard)
		}()
	}
	for range steps {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
	f.wantNoScratch()
}
