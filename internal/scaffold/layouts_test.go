//go:build !quick

package scaffold

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

var (
	comments = regexp.MustCompile(`(?m)^ *(#.*)?\n| # .*$`)
	update   = flag.Bool("update", false, `rewrite each layout's file "want"`)
)

// TestLayouts runs Init on each repository of testdata. Its last file, "want", has what
// is said, and then the files without their comments.
func TestLayouts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("there are no layouts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			file, _ := filepath.Abs(file)
			archive, err := txtar.ParseFile(file)
			dir := filepath.Join(t.TempDir(), "it's [my] ${repo}")
			if err := errors.Join(err, txtar.Write(archive, dir)); err != nil {
				t.Fatal(err)
			}
			t.Chdir(dir)
			got := runInit(t)
			if *update {
				archive.Files[len(archive.Files)-1] = txtar.File{Name: "want", Data: []byte(got)}
				if err := os.WriteFile(file, txtar.Format(archive), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(read(t, "want"), got); diff != "" {
				t.Errorf("(-want +got)\n%s\nin all:\n%s", diff, got)
			}
			checkLoads(t)
		})
	}
}

// runInit returns what Init says in the current folder, and then the files that it writes.
func runInit(t *testing.T) string {
	var got strings.Builder
	written, err := Init(t.Context(), Options{Dir: ".", Cache: t.TempDir(), Emit: func(e event.Event) {
		switch e := e.(type) {
		case event.Note:
			fmt.Fprintln(&got, e.Text)
		case event.Warning:
			fmt.Fprintln(&got, "warning:", input.Errorf(input.Position{File: e.File, Line: e.Line}, "%s", e.Text))
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range written {
		fmt.Fprintf(&got, "== %s\n%s", input.Display(file), comments.ReplaceAllString(read(t, file), ""))
	}
	return got.String()
}

// checkLoads does with the files all that a run does before it has a cluster.
func checkLoads(t *testing.T) {
	project, err := config.Load(".", config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	fetcher := fetch.Fetcher{Cache: t.TempDir(), Project: project.Dir, Emit: event.Discard}
	plan, err := install.Render(t.Context(), project, fetcher, install.RenderOptions{LinkedKubernetes: true})
	if err := errors.Join(err, project.CheckPaths(), plan.RequireCertManager()); err != nil {
		t.Fatal(err)
	}
	for _, suite := range project.Tests {
		if suite.Chainsaw == "" {
			continue
		}
		tests, err := spec.Load(suite, spec.Defaults(), func(err error) { t.Error(err) })
		for _, test := range tests {
			err = errors.Join(err, errors.Join(test.LoadErrors...), test.KUTTL)
		}
		if err != nil || len(tests) == 0 {
			t.Errorf("the suite %s has %d tests: %v", suite.Name, len(tests), err)
		}
	}
}
