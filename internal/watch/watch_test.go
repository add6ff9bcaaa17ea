//go:build !quick

package watch

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/project/config"
)

// hangTimeout only bounds a wait that would never end.
const hangTimeout = 2 * time.Minute

type folder struct {
	*testing.T
	*Watcher
	root  string
	scope func() Scope
}

// watchFolder watches the project in ./project, as a script has made it.
func watchFolder(t *testing.T, script string) *folder {
	f := &folder{T: t, root: resolve(t.TempDir())}
	f.sh("mkdir project && cd project && echo a >main.go && " + script)
	f.scope = func() Scope {
		scope := ScopeOf(config.ReadOutline(filepath.Join(f.root, "project"), config.Options{}))
		scope.Excluded, scope.Patterns = []string{filepath.Join(f.root, "project/home")}, []string{"*.md", "docs/site"}
		return scope
	}
	var err error
	if f.Watcher, err = New(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func (f *folder) sh(script string) {
	const prelude = "put() { for file; do mkdir -p $(dirname $file); echo $$ >>$file; done; }; ! test -d project || cd project; "
	cmd := exec.Command("sh", "-ec", prelude+script)
	cmd.Dir = f.root
	if output, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func (f *folder) names(paths []string) string {
	var names []string
	for _, path := range paths {
		name, _ := filepath.Rel(filepath.Join(f.root, "project"), path)
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

// run plays one with these scripts for `prepare` and the tests, and returns the saves.
func (f *folder) run(prepare, tests string) string {
	if err := f.Begin(f.scope()); err != nil {
		f.Fatal(err)
	}
	f.sh(prepare)
	f.Prepared()
	f.sh(tests)
	saves, _ := f.End()
	return f.names(saves)
}

// expect waits for the saves of these files and of no others. On a busy machine they may come in several bursts.
func (f *folder) expect(want string) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), hangTimeout)
	defer cancel()
	for missing := strings.Fields(want); len(missing) > 0; {
		saves, err := f.Await(ctx, "waiting\n")
		if err != nil {
			f.Fatalf("no save of %v: %v", missing, err)
		}
		for name := range strings.FieldsSeq(f.names(saves)) {
			if !slices.Contains(strings.Fields(want), name) {
				f.Fatalf("%s counts as saved; want only %s", name, want)
			}
			missing = slices.DeleteFunc(missing, func(other string) bool { return other == name })
		}
	}
}

func TestWhatCountsAsASave(t *testing.T) {
	const settings = `echo 'apiVersion: seatrial/v1' >seatrial.yaml; echo >>seatrial.yaml `
	for name, c := range map[string]struct{ before, change, want string }{
		"a write of the same size and time": {"touch -r main.go ../time", "echo b >main.go; touch -r ../time main.go", "main.go"},
		"vim": {
			":", "put .main.go.swp 4913; mv main.go main.go~; put main.go; rm 4913", "main.go",
		},
		"emacs and JetBrains": {
			":", "ln -s me .#main.go; put '#main.go#' main.go___jb_tmp___; mv main.go___jb_tmp___ main.go", "main.go",
		},
		"the same content": {
			"put b.go", "cp main.go x~; mv x~ main.go; touch main.go; put b.go", "b.go",
		},
		"a removal":                {":", "rm main.go", "main.go"},
		"a script made executable": {"put check", "chmod +x check", "check"},
		"new folders":              {":", "put a/b/c/d.go", "a/b/c/d.go"},
		"a pipe":                   {":", "mkfifo pipe; put main.go", "main.go"},
		"what is hidden, built or left out": {
			"put env/pyvenv.cfg",
			"put .git/index bin/manager node_modules/x a/__pycache__/x env/lib/x home/x " +
				"debug.log README.md docs/site/x docs/x .chainsaw.yaml cmd/bin/main.go",
			"docs/x .chainsaw.yaml cmd/bin/main.go",
		},
		"a linked file": {"put ../shared/x; ln -s ../shared/x link", "put ../shared/other ../shared/x", "link"},
		"a root filesystem": {
			settings + "'images: [{name: a, dir: root}]'; put root/x", "put root/bin/sh", "root/bin/sh",
		},
		"an image's files": {
			settings + "'images: [{name: a, base: b, files: {/a: bin, /b: ../b}}]'", "put bin/.a ../b", "bin/.a ../b",
		},
		"manifests outside": {
			settings + "'components: [{name: a, manifests: [../m/a.yaml]}]'; put ../m/a.yaml", "put ../m/b.yaml ../m/a.yaml", "../m/a.yaml",
		},
		"what is yet to be":  {settings + "'tests: [{chainsaw: ../far/away}]'", "put ../far/away/t.yaml", "../far/away/t.yaml"},
		"variables outside":  {settings + "'varFiles: [../site.env]'", "put ../site.env", "../site.env"},
		"a file with errors": {settings + "'tests: [{chainsaw: ../t}, 7]'", "put ../t/t.yaml", "../t/t.yaml"},
		"a kustomization's base": {
			settings + "'components: [{name: a, kustomize: .}]'; echo 'resources: [../base]' >kustomization.yaml; " +
				"mkdir ../base; echo 'resources: [../project]' >../base/kustomization.yaml",
			"put ../base/a.yaml", "../base/a.yaml",
		},
		"a chart's dependency": {
			settings + `'components: [{name: a, helm: {chart: .}}]'; ` +
				`echo 'dependencies: [{repository: "file://../lib"}]' >Chart.yaml; put ../lib/Chart.yaml`,
			"put ../lib/values.yaml", "../lib/values.yaml",
		},
		"Go modules": {
			settings + `'images: [{name: a, go: ../op/cmd}]'; put ../op/cmd/x ../api/x ../used/x; ` +
				`echo 'replace a => ../api' >../op/go.mod; echo 'use ./used' >../go.work`,
			"put ../unused/x.go ../op/pkg/x.go ../api/x.go ../used/x.go", "../op/pkg/x.go ../api/x.go ../used/x.go",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := watchFolder(t, c.before)
			f.run(":", ":")
			f.sh(c.change)
			f.expect(c.want)
		})
	}
}

func TestFoldersAreFollowedWhenTheyMove(t *testing.T) {
	f := watchFolder(t, "put a/b/x")
	f.run(":", ":")
	f.sh("mv a 0; mkdir -p a/b")
	f.expect("a/b/x 0/b/x")
	for _, file := range []string{"0/b/x", "a/b/y"} {
		f.sh("put " + file)
		f.expect(file)
	}
}

func TestARunsOwnWritesDoNotLoop(t *testing.T) {
	for name, c := range map[string]struct {
		before, prepare, tests string
		reruns                 int
	}{
		"manifests that prepare makes": {"put crd.yaml", "put crd.yaml", ":", 0},
		"generated Go":                 {"put zz.go", `printf '// Code generated at %s. DO NOT EDIT.\npackage a\n' $$ >zz.go`, ":", 0},
		"Go with no such mark":         {"put version.go", "put version.go", ":", 1},
		"the same content":             {":", "echo a >main.go", "echo a >main.go", 0},
		"a new file":                   {":", ":", "put result.txt", 0},
		"new names":                    {":", ":", "put result-$$.txt", 0},
		"a file from before":           {"put result.txt", ":", "put result.txt", 1},
		"new YAML":                     {":", ":", "put dump.yaml", 1},
		"YAML from before":             {"put dump.yaml", ":", "put dump.yaml", rerunsForSource},
		"YAML under new names":         {":", ":", "rm -f dump-*; put dump-$$.yaml", rerunsForNew},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, reruns := watchFolder(t, c.before), 0
			for reruns <= c.reruns && f.run(c.prepare, c.tests) != "" {
				reruns++
			}
			if reruns != c.reruns {
				t.Errorf("%d reruns, want %d", reruns, c.reruns)
			}
			f.sh("put other.go")
			f.expect("other.go")
			if again := f.run(c.prepare, c.tests); again != "" {
				t.Errorf("%s is taken for a save once more", again)
			}
		})
	}
}

func TestSavesDuringARunAreNotLost(t *testing.T) {
	f := watchFolder(t, "put data")
	for _, c := range []struct{ prepare, tests, want string }{
		{":", "put main.go", "main.go"},
		{":", "put main.go new.go data", "data main.go new.go"},
		{":", ":", ""},
		{"put main.go", ":", "main.go"},
		{":", "put main.go", "main.go"},
		{":", "put main.go", "main.go"},
		{":", "rm main.go", "main.go"},
	} {
		if got := f.run(c.prepare, c.tests); got != c.want {
			t.Errorf("after %+v: the saves are %q", c, got)
		}
	}
}

func TestASaveThatIsUndoneDuringARunCounts(t *testing.T) {
	f := watchFolder(t, ":")
	if err := f.Begin(f.scope()); err != nil {
		t.Fatal(err)
	}
	f.sh("echo b >x~; mv x~ main.go")
	<-f.scanned
	f.sh("echo a >main.go")
	if saves, _ := f.End(); f.names(saves) != "main.go" {
		t.Errorf("the saves are %q", saves)
	}
}

func TestASourceTakenForOutputCanBeSavedAgain(t *testing.T) {
	f := watchFolder(t, ":")
	for f.run(":", "put main.go") != "" {
		t.Log("another run")
	}
	f.sh("touch -t 200001010000 main.go")
	f.expect("main.go")
	if got := f.run(":", "put main.go"); got != "main.go" {
		t.Errorf("the saves are %q", got)
	}
}

func TestLogsDoNotLoop(t *testing.T) {
	f := watchFolder(t, "put growing.txt tee.txt")
	for f.run(":", "put growing.txt") != "" {
		t.Log("another run")
	}
	f.sh("echo waiting >>tee.txt; put growing.txt main.go")
	f.expect("main.go")
}
