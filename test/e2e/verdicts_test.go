package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// Each archive in testdata/verdicts is a folder of Chainsaw tests. Its comment may
// have a line "flags: …", and a line "refused: …" with the error of one that must
// not load. A line "also: NAME" names a test that is written out in full.
// Its file "cases" lists tests in short: the keys of a spec, with "name",
// "labels", "annotations", and "says", a pattern for seatrial's message.
//
// The first word of a test's name is its verdict, here and in Chainsaw.
var verdicts = map[string]struct{ ours, chainsaws string }{
	"pass":     {"passed", "passed"},
	"fail":     {"failed", "failed"},
	"skip":     {"skipped", "skipped"},
	"unrun":    {"", ""},
	"laxer":    {"passed", "failed"},
	"stricter": {"failed", "passed"},
}

// The limits are generous, so that only the operations that set their own time out.
var patience = []string{
	"--apply-timeout=1m", "--assert-timeout=1m", "--error-timeout=1m",
	"--delete-timeout=1m", "--exec-timeout=1m", "--cleanup-timeout=1m",
}

// verdictFolder is an unpacked archive.
type verdictFolder struct {
	dir, refused string
	flags        []string
	// says has each test's pattern, which may be empty.
	says map[string]string
}

// sharedProject is an environment that is up, with the image example.com/app.
type sharedProject struct{ binary, dir, home, manifests string }

func TestVerdicts(t *testing.T) {
	t.Parallel()
	project := startProject(t)
	for _, archive := range must(filepath.Glob("testdata/verdicts/*.txtar")) {
		t.Run(filepath.Base(archive), func(t *testing.T) { project.checkOurVerdicts(t, project.unpack(t, archive)) })
	}
	t.Run("racing", func(t *testing.T) { project.newRacingSuite(t, racingTestsInCI).checkSeatrial(t) })
}

func startProject(t *testing.T) sharedProject {
	p := sharedProject{binary: clustertest.Binary(t), dir: t.TempDir(), home: t.TempDir()}
	settings := "apiVersion: seatrial/v1\ncluster: {egress: false}\nimages: [{name: example.com/app, go: ./app}]\n"
	if err := os.WriteFile(filepath.Join(p.dir, "seatrial.yaml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(filepath.Join(p.dir, "app"), os.DirFS("testdata/app")); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.run(p.dir, "down")
		p.run(p.dir, "cache", "prune")
	})
	if output, status := p.run(p.dir, "up"); status != 0 {
		t.Fatal(output)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/remote.yaml" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: remote}")
	}))
	t.Cleanup(server.Close)
	p.manifests = server.URL
	return p
}

func (p sharedProject) run(dir string, args ...string) (output string, status int) {
	cmd := exec.Command(p.binary, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SEATRIAL_HOME="+p.home, "MANIFESTS="+p.manifests, "GITHUB_ACTIONS=")
	text, _ := cmd.CombinedOutput()
	return string(text), cmd.ProcessState.ExitCode()
}

func (p sharedProject) unpack(t *testing.T, path string) verdictFolder {
	archive := must(txtar.ParseFile(path))
	folder := verdictFolder{dir: t.TempDir(), says: map[string]string{}}
	for line := range strings.Lines(string(archive.Comment)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "flags":
			folder.flags = append(folder.flags, strings.Fields(value)...)
		case "refused":
			folder.refused = value
		case "also":
			folder.says[value] = ""
		}
	}
	if !slices.ContainsFunc(archive.Files, func(f txtar.File) bool { return bytes.Contains(f.Data, []byte("kind: Configuration")) }) {
		folder.flags = append(slices.Clone(patience), folder.flags...)
	}
	for i, file := range archive.Files {
		if dir, name := filepath.Split(file.Name); name == "cases" {
			archive.Files[i] = txtar.File{Name: dir + "chainsaw-test.yaml", Data: folder.spellOut(t, file.Data)}
		}
	}
	if err := txtar.Write(archive, folder.dir); err != nil {
		t.Fatal(err)
	}
	return folder
}

func (f verdictFolder) spellOut(t *testing.T, short []byte) (documents []byte) {
	var cases []map[string]any
	if err := yaml.Unmarshal(short, &cases); err != nil {
		t.Fatal(err)
	}
	for _, body := range cases {
		metadata := map[string]any{}
		for _, key := range []string{"name", "labels", "annotations"} {
			if body[key] != nil {
				metadata[key] = body[key]
			}
			delete(body, key)
		}
		f.says[metadata["name"].(string)], _ = body["says"].(string)
		delete(body, "says")
		test := map[string]any{"apiVersion": "chainsaw.kyverno.io/v1alpha1", "kind": "Test", "metadata": metadata, "spec": body}
		documents = fmt.Appendf(documents, "---\n%s", must(yaml.Marshal(test)))
	}
	return documents
}

func (p sharedProject) checkOurVerdicts(t *testing.T, folder verdictFolder) {
	artifacts := t.TempDir()
	output, status := p.run(folder.dir, append([]string{"test", p.dir, "--test-dir=.", "--artifacts=" + artifacts}, folder.flags...)...)
	if folder.refused != "" {
		if status != 2 || !regexp.MustCompile(folder.refused).MatchString(output) {
			t.Errorf("exit status %d, want 2 and %s:\n%s", status, folder.refused, output)
		}
		return
	}
	var written struct {
		Tests []struct {
			Name, Status string
			Failures     []struct{ Message string }
		}
	}
	if data, _ := os.ReadFile(filepath.Join(artifacts, "report.json")); json.Unmarshal(data, &written) != nil {
		t.Fatalf("there is no report:\n%s", output)
	}
	got := map[string][]string{}
	for _, test := range written.Tests {
		name := strings.Fields(test.Name)[0]
		got[name] = append(got[name], test.Status)
		pattern := folder.says[name]
		if test.Status == "failed" && (pattern == "" || !regexp.MustCompile(pattern).MatchString(test.Failures[0].Message)) {
			t.Errorf("%s says:\n%s\nwant: %s", test.Name, test.Failures[0].Message, folder.says[name])
		}
	}
	folder.compare(t, "seatrial", got, output)
}

// compare takes the verdicts of each test's scenarios and repeats.
func (f verdictFolder) compare(t *testing.T, tool string, got map[string][]string, output string) {
	for name := range got {
		if _, listed := f.says[name]; !listed {
			t.Errorf("%s ran %s, which is not among the cases", tool, name)
		}
	}
	for name := range f.says {
		word, _, _ := strings.Cut(name, "-")
		want := verdicts[word].ours
		if tool == "Chainsaw" {
			want = verdicts[word].chainsaws
		}
		verdict := strings.Join(slices.Compact(got[name]), " and ")
		if slices.Contains(got[name], "failed") {
			verdict = "failed"
		}
		if verdict != want {
			t.Errorf("%s in %s: %q, want %q", name, tool, verdict, want)
		}
	}
	if t.Failed() {
		t.Log(output)
	}
}
