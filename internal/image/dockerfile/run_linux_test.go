package dockerfile

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/image/runstep"
	"github.com/seatrial/seatrial/internal/project/input"
)

// fakeMachine is a store, and a runner that notes each step and runs nothing. A step's layer has
// an empty file for each word of its command that starts with a slash.
type fakeMachine struct {
	blobs, context string
	steps          map[string]v1.Hash
	ran            []runstep.Step
	warnings       []string
	// meanwhile is called before a step is written.
	meanwhile func(key string)
}

func newFakeMachine(t *testing.T) *fakeMachine {
	return &fakeMachine{blobs: t.TempDir(), context: t.TempDir(), steps: map[string]v1.Hash{}}
}

func (m *fakeMachine) Path(blob v1.Hash) string { return filepath.Join(m.blobs, blob.Hex) }

func (m *fakeMachine) Step(_ context.Context, key string, fresh bool, write func(io.Writer) error) (v1.Hash, bool, error) {
	if blob, found := m.steps[key]; found && !fresh {
		return blob, true, nil
	}
	if m.meanwhile != nil {
		m.meanwhile(key)
	}
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return v1.Hash{}, false, err
	}
	m.steps[key], _, _ = v1.SHA256(bytes.NewReader(data.Bytes()))
	return m.steps[key], false, os.WriteFile(m.Path(m.steps[key]), data.Bytes(), 0o600)
}

func (m *fakeMachine) run(_ context.Context, step runstep.Step, output, layer io.Writer) error {
	m.ran = append(m.ran, step)
	command := step.Args[len(step.Args)-1]
	if command == "fail" {
		for i := range 40 {
			_, _ = fmt.Fprintln(output, "line", i+1)
		}
		return &runstep.ExitError{Code: 7}
	}
	archive := tar.NewWriter(layer)
	for word := range strings.FieldsSeq(command) {
		if strings.HasPrefix(word, "/") {
			if err := archive.WriteHeader(&tar.Header{Name: word[1:]}); err != nil {
				return err
			}
		}
	}
	return archive.Close()
}

func (m *fakeMachine) build(t *testing.T, text string, args map[string]string) (*v1.ConfigFile, error) {
	m.ran = nil
	return Build(t.Context(), m, Request{
		Context: m.context, Dockerfile: "Dockerfile", Text: []byte("FROM scratch AS a\n" + text), Args: args, Architecture: runtime.GOARCH,
		Run: m.run, Progress: io.Discard, Doing: func(string) {}, Warn: func(text string) { m.warnings = append(m.warnings, text) },
	})
}

func (m *fakeMachine) mustBuild(t *testing.T, text string, args map[string]string) *v1.ConfigFile {
	t.Helper()
	image, err := m.build(t, text, args)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return image
}

func (m *fakeMachine) filesIn(t *testing.T, layers []v1.Hash) string {
	root, err := (&builder{store: m, listed: map[v1.Hash][]entry{}}).treeOf(layers)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	_ = root.walk("", func(name string, _ *file) error {
		names = append(names, name)
		return nil
	})
	return strings.Join(names, " ")
}

func (m *fakeMachine) write(t *testing.T, name, text string) {
	if err := os.WriteFile(filepath.Join(m.context, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestWhatRunRuns(t *testing.T) {
	for text, want := range map[string][]string{
		"RUN echo $A \\\n b":                      {"/bin/sh", "-c", "echo $A  b"},
		`RUN ["echo", "$A"]`:                      {"echo", "$A"},
		"SHELL [\"bash\", \"-c\"]\nRUN a":         {"bash", "-c", "a"},
		"RUN <<-E\n\ta $A\n\tb\nE":                {"/bin/sh", "-c", "a $A\nb\n"},
		"RUN cat <<A >a && cat <<'B'\n1\nA\n2\nB": {"/bin/sh", "-c", "cat <<A >a && cat <<'B'\n1\nA\n2\nB"},
		"RUN <<E\n#!/bin/python\nE":               {"/bin/sh", "-c", "/dev/pipes/E"},
	} {
		m := newFakeMachine(t)
		m.mustBuild(t, text, nil)
		if got := m.ran[0].Args; !slices.Equal(got, want) {
			t.Errorf("%s\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestWhatRunSees(t *testing.T) {
	m := newFakeMachine(t)
	m.write(t, "seen", "")
	m.write(t, ".dockerignore", ".dockerignore")
	m.mustBuild(t, `RUN /made
FROM scratch
ARG A=1 UNSET
ENV PATH=/bin B=2
WORKDIR /w
USER 5
RUN --network=none --mount=target=. --mount=from=a,source=made,target=/m --mount=type=secret,id=s \
  --mount=type=cache,target=c$A,sharing=locked,uid=5 true
ENV LATER=3`, map[string]string{"https_proxy": "p"})
	step := m.ran[1]
	cache := step.Mounts[2]
	got := fmt.Sprintf("%v %s %s %t; %s at %s; %s; %s %t %d %o", step.Env, step.Dir, step.User, step.NoNetwork,
		m.filesIn(t, step.Mounts[0].Layers), step.Mounts[0].Target, m.filesIn(t, step.Mounts[1].Layers),
		cache.ID, cache.Locked, cache.UID, cache.Mode)
	if want := "[https_proxy=p PATH=/bin A=1 B=2] /w 5 true; source source/seen at /w; made; /w/c1 true 5 755"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if !strings.Contains(fmt.Sprint(m.warnings), "Dockerfile:8: seatrial's builder does not support secrets") || len(step.Mounts) != 3 {
		t.Errorf("got the warnings %q and %d mounts", m.warnings, len(step.Mounts))
	}
}

func TestWhichStepsRunAgain(t *testing.T) {
	const text = "RUN /1\nCOPY copied /\nRUN /2\nARG A\nRUN /3\nRUN --mount=source=bound,target=/b /4"
	m := newFakeMachine(t)
	m.write(t, "copied", "")
	m.write(t, "bound", "")
	for _, c := range []struct {
		file string
		args map[string]string
		want int
	}{
		{file: "other", want: 4},
		{file: "other", args: map[string]string{"HTTP_PROXY": "p", "UNUSED": "u"}, want: 0},
		{file: "bound", want: 1},
		{file: "other", args: map[string]string{"A": "a"}, want: 2},
		{file: "copied", want: 3},
	} {
		m.write(t, c.file, fmt.Sprint(c))
		m.mustBuild(t, text, c.args)
		if len(m.ran) != c.want {
			t.Errorf("%+v: %d steps ran", c, len(m.ran))
		}
	}
}

func TestFilesMayChangeDuringABuild(t *testing.T) {
	m := newFakeMachine(t)
	m.write(t, "old", "")
	m.write(t, "log", "")
	var log string
	m.meanwhile = func(key string) {
		log += "line "
		m.write(t, "log", log)
		if strings.HasPrefix(key, "run") {
			_ = os.Rename(filepath.Join(m.context, "old"), filepath.Join(m.context, "new"))
		}
	}
	layers := m.mustBuild(t, "RUN true\nCOPY * /", nil).RootFS.DiffIDs
	layer, _ := os.ReadFile(m.Path(layers[1]))
	if got := m.filesIn(t, layers); got != "log new" || !bytes.Contains(layer, []byte(log)) {
		t.Errorf("got the files %s, and want %q in the log", got, log)
	}
	m.meanwhile = nil
	m.write(t, "log", "line ") // as at the first reading
	layer, _ = os.ReadFile(m.Path(m.mustBuild(t, "COPY * /", nil).RootFS.DiffIDs[0]))
	if bytes.Contains(layer, []byte("line line")) {
		t.Error("the later content was cached under the earlier key")
	}
}

func TestCopyFromAStageHeedsWhiteouts(t *testing.T) {
	m := newFakeMachine(t)
	image := m.mustBuild(t, "RUN /a /b /d/old\nRUN /.wh.a /d/new /d/.wh..wh..opq\nFROM scratch\nCOPY --from=a / /", nil)
	if got := m.filesIn(t, image.RootFS.DiffIDs); got != "b d d/new" {
		t.Errorf("got %s", got)
	}
}

func TestAFailedRunShowsItsLastLines(t *testing.T) {
	_, err := newFakeMachine(t).build(t, "RUN fail", nil)
	_, isMistake := errors.AsType[*input.Error](err)
	got := fmt.Sprint(err)
	const start = "Dockerfile:2: RUN fail failed: exit status 7\nline 11\n"
	if isMistake || !strings.HasPrefix(got, start) || !strings.HasSuffix(got, "line 40") {
		t.Errorf("got %s", got)
	}
}

func TestNothingRunsBeforeAMistakeIsFound(t *testing.T) {
	for _, last := range []string{"COPY absent /", "ARG T=ssh\nRUN --mount=type=$T true", "FROM a\nEXPOSE x"} {
		m := newFakeMachine(t)
		if _, err := m.build(t, "RUN true\n"+last, nil); err == nil || len(m.ran) > 0 {
			t.Errorf("%s: got %v after %d steps", last, err, len(m.ran))
		}
	}
}
