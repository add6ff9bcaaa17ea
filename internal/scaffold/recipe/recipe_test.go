package recipe

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"
)

func repositoryOf(t *testing.T, files string) *Reader {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := txtar.Write(txtar.Parse([]byte(files)), dir); err != nil {
		t.Fatal(err)
	}
	return NewReader(dir)
}

func contentsOf(t *testing.T, r *Reader) map[string]string {
	contents := map[string]string{}
	err := fs.WalkDir(os.DirFS(r.root), ".", func(name string, _ fs.DirEntry, err error) error {
		contents[name] = r.Text(name)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func TestReadingChangesNothing(t *testing.T) {
	r := repositoryOf(t, `-- Makefile --
A := $(shell touch from-shell; echo b > redirected; sed -i s/1/2/ VERSION; sed 'w copied' VERSION; sort -o sorted VERSION)
B := $(shell awk '{print > "printed"}' VERSION; find . -name VERSION -delete; git init; ./script.sh; uniq VERSION unique)
-include generated.mk
generated.mk:
	touch $@
build:
	+touch from-plus
	rm VERSION; $(MAKE) other
	./script.sh
	go build -ldflags "-X main.version=$(shell cat VERSION)" .
other:
	mkdir folder
-- script.sh --
touch from-script
-- Dockerfile --
FROM golang
COPY . .
RUN touch from-run && make other && echo a > VERSION
-- VERSION --
1
-- main.go --
package main
`)
	before := contentsOf(t, r)
	builds := r.Builds(t.Context())
	if diff := cmp.Diff(before, contentsOf(t, r)); diff != "" {
		t.Errorf("the repository changed (-before +after)\n%s", diff)
	}
	if len(builds.Programs) != 1 || !slices.Equal(builds.Programs[0].LDFlags, []string{"-X main.version=1"}) {
		t.Errorf("the programs are %+v", builds.Programs)
	}
}

func TestAMakefileThatCannotBeRunDryIsNotRun(t *testing.T) {
	for _, line := range []string{"override SHELL = /bin/sh\nA := $(shell echo > written)", "$(file >written,text)"} {
		r := repositoryOf(t, "-- Makefile --\n"+line+"\n")
		if err := r.MakefileError(t.Context()); err == nil || r.has("written") {
			t.Errorf("%q gives %v, and the files %q", line, err, contentsOf(t, r))
		}
	}
}

func TestTheUsersVariablesStayOut(t *testing.T) {
	t.Setenv("TOKEN", "secret")
	r := repositoryOf(t, `-- Makefile --
build:
	go build -ldflags "-X main.a=$(TOKEN) -X main.b=$$TOKEN -X main.c=$(shell echo $$TOKEN) `+
		`-X main.d=$(shell awk 'BEGIN {print ENVIRON["TOKEN"]}') -X main.e=1"
-- main.go --
package main
`)
	if programs := r.Builds(t.Context()).Programs; len(programs) != 1 || !slices.Equal(programs[0].LDFlags, []string{"-X main.e=1"}) {
		t.Errorf("the programs are %+v", programs)
	}
}

func TestScriptsAreFollowedAndEnded(t *testing.T) {
	r := repositoryOf(t, `-- Makefile --
build:
	while true; do kubectl get pods; done
	TAGS=fast hack/build.sh agent
-- hack/build.sh --
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
command -v a-tool-that-is-missing >/dev/null || exit 1
go build -tags "$TAGS" -o "bin/$1" "example.com/demo/cmd/$1"
-- go.mod --
module example.com/demo
-- cmd/agent/main.go --
package main
`)
	programs := r.Builds(t.Context()).Programs
	if len(programs) != 1 || programs[0].Package != "cmd/agent" || programs[0].output != "bin/agent" ||
		!slices.Equal(programs[0].Tags, []string{"fast"}) {
		t.Errorf("the programs are %+v", programs)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	r := repositoryOf(t, "-- Makefile --\nbuild:\n  spaces\n-- Dockerfile --\nFORM scratch\n"+
		"-- .ko.yaml --\nbuilds: 3\n-- .goreleaser.yaml --\n[\n")
	if err := r.MakefileError(t.Context()); err == nil || !strings.Contains(err.Error(), "Makefile:2") {
		t.Errorf("got %v, want the Makefile's line", err)
	}
	var files []string
	for _, problem := range r.Builds(t.Context()).Problems {
		file, _, _ := strings.Cut(problem.Error(), " ")
		files = append(files, file)
	}
	if want := []string{".goreleaser.yaml", ".ko.yaml", "Dockerfile"}; !slices.Equal(files, want) {
		t.Errorf("got problems in %q, want %q", files, want)
	}
}

func TestDockerfiles(t *testing.T) {
	const files = "-- go.mod --\nmodule example.com/demo/v2\n-- main.go --\npackage main\n" +
		"-- cmd/a/main.go --\npackage main\n-- web/index.html --\n-- Dockerfile --\n"
	for name, c := range map[string]struct{ dockerfile, want string }{
		"go install": {"FROM golang AS b\nCOPY . .\nRUN go install ./cmd/a\nFROM scratch\nCOPY --from=b /go/bin/a /", "/a=cmd/a"},
		"no -o":      {"FROM golang AS b\nWORKDIR /w\nCOPY . .\nRUN go build\nFROM scratch\nCOPY --from=0 /w/demo /run", "/run=."},
		"a subfolder": {
			"FROM golang AS b\nCOPY . /w\nWORKDIR /w/cmd/a\nRUN go build -o /x\n" +
				"FROM scratch\nCOPY --from=b /x /bin\nCOPY --from=b /w/web /web",
			"/bin/x=cmd/a /web<web",
		},
		"a mount": {
			"FROM golang AS b\nWORKDIR /w\nRUN --mount=target=. go build -o /x ./cmd/a\nFROM scratch\nCOPY --from=b /x /x",
			"/x=cmd/a",
		},
		"a here-document": {
			"FROM golang AS b\nCOPY . .\nRUN <<EOF\nset -e\ngo build -o /x ./cmd/a\nEOF\nFROM scratch\nCOPY --from=b /x /x",
			"/x=cmd/a",
		},
		"a chosen stage": {
			"ARG KIND=small\nFROM golang AS b\nCOPY . .\nRUN [\"go\", \"build\", \"-o\", \"/x\", \".\"]\n" +
				"FROM scratch AS small\nCOPY --from=b /x /y\nFROM ${KIND}",
			"/y=.",
		},
		"saved on Windows": {
			"\ufeffFROM golang AS b\r\nCOPY . .\r\nRUN go build \\\r\n  -o /x ./cmd/a\r\nFROM scratch\r\nCOPY --from=b /x /x\r\n",
			"/x=cmd/a",
		},
		"a moved program": {
			"FROM golang AS b\nCOPY . .\nRUN go build -o a ./cmd/a && mv a /opt\nFROM scratch\nCOPY --from=b /opt/a /a",
			"/a=cmd/a",
		},
	} {
		image, err := repositoryOf(t, files+c.dockerfile).readDockerfile(t.Context(), dockerBuild{dockerfile: "Dockerfile", context: "."})
		got := image.Omitted
		for _, program := range image.Programs {
			got = append(got, program.Path+"="+program.Package)
		}
		for _, file := range image.Files {
			got = append(got, file.Path+"<"+file.Source)
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestLinkerFlagsReadBackAsTheyAreWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[a-z0-9.=+-]([a-z '=-]{0,6}[a-z])?`), 1, 4).Draw(t, "values")
		written := "-s -w -extldflags '-static -X'"
		for _, value := range values {
			written += rapid.SampledFrom([]string{" -X ", "\n\t--X "}).Draw(t, "flag") + `"main.v=` + value + `"`
		}
		var first, second GoBuild
		first.setLinkerFlags(written)
		second.setLinkerFlags(strings.Join(first.LDFlags, " "))
		if len(first.LDFlags) != len(values) || !slices.Equal(first.LDFlags, second.LDFlags) {
			t.Fatalf("%q gives %q, and then %q", written, first.LDFlags, second.LDFlags)
		}
		for i, value := range values {
			if !strings.Contains(first.LDFlags[i], "main.v="+value) {
				t.Fatalf("%q lacks %q", first.LDFlags[i], value)
			}
		}
	})
}

func TestDeployments(t *testing.T) {
	const files = "-- config/kustomization.yaml --\n-- chart/Chart.yaml --\n-- crds.yaml --\n-- Makefile --\n"
	for name, c := range map[string]struct {
		makefile string
		want     Deployment
		isDeploy bool
	}{
		"a filtered pipe": {
			"deploy:\n\tkubectl apply -f crds.yaml\n\tkustomize build config | envsubst | kubectl apply -f -\n",
			Deployment{Target: "deploy", Sources: []Source{{Manifests: "crds.yaml"}, {Kustomize: "config"}}, Filters: []string{"envsubst"}},
			true,
		},
		"an edited copy": {
			"deploy-kind:\n\tcp -r config copy\n\tkubectl apply -k copy\n",
			Deployment{Target: "deploy-kind", Sources: []Source{{Kustomize: "config"}}},
			false,
		},
		"a chart": {
			"helm-install:\n\thelm upgrade --install mine chart -n ours --set a=1\n",
			Deployment{
				Target:  "helm-install",
				Sources: []Source{{Chart: "chart", Release: "mine", Namespace: "ours", Set: []string{"a=1"}}},
			},
			false,
		},
	} {
		got := repositoryOf(t, files+c.makefile).Deployments(t.Context())
		if diff := cmp.Diff([]Deployment{c.want}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
			continue
		}
		if got[0].IsDeploy() != c.isDeploy || got[0].Command() != "`make "+c.want.Target+"`" {
			t.Errorf("%s: IsDeploy is %t for %s", name, got[0].IsDeploy(), got[0].Command())
		}
	}
}

func TestWhatIsQuotedFromARecipeHasNoCredentials(t *testing.T) {
	r := repositoryOf(t, `-- tests/chainsaw-test.yaml --
-- Makefile --
PASSWORD = sesame
deploy:
	kubectl apply -f 'https://me:$(PASSWORD)@example.com/all.yaml?token=$(PASSWORD)'
e2e:
	kubectl create secret generic db --from-literal=db=$(PASSWORD) -n shop
	chainsaw test tests --set db=$(PASSWORD) --kube-token=$(PASSWORD) --parallel 1
`)
	run := r.ChainsawRuns(t.Context())[0]
	got := append([]string{r.Deployments(t.Context())[0].Sources[0].Remote, run.Setup}, run.Flags...)
	want := []string{
		"https://(secret)@example.com/all.yaml?token=(secret)",
		"`kubectl create secret generic db --from-literal=db=(secret) -n shop`",
		"--set db=(secret)", "--kube-token (secret)", "--parallel 1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
