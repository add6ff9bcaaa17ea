package docker

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/shim"
)

const operator = `
-- seatrial.yaml --
apiVersion: seatrial/v1
images:
  - {name: controller, go: ./cmd, path: /manager, ldflags: -X main.version=old, files: {/templates: templates}}
  - {name: example.com/agent, go: example.com/operator/agent}
  - {name: example.com/script, base: scratch, files: {/app: templates}}
-- go.mod --
module example.com/operator
-- cmd/main.go --
package main

var version string

func main() { println(version) }
-- agent/main.go --
package main

func main() {}
-- templates/a.yaml --
-- extra.txt --
`

const twoStages = `ARG BUILDER=golang.invalid/golang
FROM ${BUILDER} AS builder
ARG TARGETARCH
ARG PACKAGE=cmd/main.go
ARG VERSION=dev
ARG FLAGS
ARG CGO_ENABLED=0
WORKDIR /workspace
COPY . .
RUN go mod download
#prepare
RUN GOARCH=${TARGETARCH} go build -a $FLAGS -ldflags "-s -X main.version=$VERSION" -o manager ./$PACKAGE

FROM base.invalid/distroless/static:nonroot AS final
WORKDIR /
COPY --from=builder /workspace/manager .
COPY templates /templates
USER 65532:65532
ENTRYPOINT ["/manager"]
`

func TestWhichBuildsGetARecipe(t *testing.T) {
	const other, own = "example.com/operator:v0.0.1", "controller:dev"
	for name, c := range map[string]struct {
		tag, file, target, text, prepare, more string
		args                                   string
		// want is the recipe's name, and says is part of the note.
		want, says string
	}{
		"another tag":     {tag: other, want: "controller", says: `"controller" of seatrial.yaml in place of Dockerfile;`},
		"another file":    {tag: other, file: "manager.docker", want: "controller"},
		"the last stage":  {tag: other, target: "final", want: "controller"},
		"an early stage":  {tag: other, target: "final", more: "FROM final\nUSER 0", want: "controller"},
		"harmless values": {tag: other, args: "BUILDER=go FLAGS=-tags=netgo", want: "controller", says: "(BUILDER, FLAGS)"},
		"another base": {
			tag: other, text: strings.Replace(twoStages, "distroless/static", "alpine", 1),
			want: "controller", says: "without its base base.invalid/alpine",
		},
		"an import path": {
			tag: other, want: "example.com/agent",
			text: "FROM golang AS b\nWORKDIR /src\nCOPY . .\nRUN go build -o /agent ./agent\nFROM scratch\nCOPY --from=b /agent /agent",
		},

		"the builder's stage": {tag: own, target: "builder", says: "puts the program at /workspace/manager"},
		"no such stage":       {tag: own, target: "absent", says: "has no stage absent"},
		"a debugging stage":   {tag: own, target: "d", more: "FROM final AS d\nCMD [\"-debug\"]\nFROM final", says: "another command"},
		"another package":     {tag: own, args: "PACKAGE=agent", says: "the Dockerfile builds ./agent"},
		"build tags":          {tag: own, args: "FLAGS=-tags=e2e", says: "tags are [e2e], and the recipe's are []"},
		"coverage":            {tag: own, args: "FLAGS=-cover", says: "-cover"},
		"cgo":                 {tag: own, args: "CGO_ENABLED=1", says: "cgo"},
		"an edited source":    {tag: own, prepare: "RUN sed -i s/dev/$VERSION/ cmd/main.go", args: "VERSION=v2", says: "change what"},
		"a written source":    {tag: own, prepare: "RUN echo $VERSION > cmd/version", args: "VERSION=v2", says: "change what"},
		"a variable":          {tag: own, more: "ARG MODE\nENV MODE=$MODE", args: "MODE=test", says: "sets the variable MODE"},
		"another edition":     {tag: own, file: "Dockerfile.e2e", more: "COPY extra.txt /", says: "copies extra.txt to /extra.txt"},
		"a tool":              {tag: other, more: "RUN apk add git", says: "runs `apk add git`"},
		"a user":              {tag: other, more: "USER 0", says: "user is 0"},
		"a built program":     {tag: own, text: "FROM scratch\nCOPY bin/ /", says: "bin/manager, which is built already"},
		"something else":      {tag: other, text: "FROM scratch\nCOPY extra.txt /"},

		"the user's word":     {tag: own, more: "RUN apk add git", want: "controller"},
		"an opaque build":     {tag: own, text: "FROM b.invalid/bazel\nRUN bazel build //...", want: "controller"},
		"opaque, with values": {tag: own, text: "FROM b.invalid/bazel\nARG T\nRUN bazel build $T", args: "T=a", says: "change what"},
		"no Go":               {tag: "example.com/script:v1", text: "FROM python\nCOPY templates /app", want: "example.com/script"},
		"no Go, another base": {
			tag: "example.com/script:v1", text: "ARG V=3\nFROM python:$V", args: "V=2", says: "change the image",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t, operator)
			must(0, os.Mkdir("bin", 0o700))
			must(0, os.Symlink(must(os.Executable()), "bin/manager"))
			file := filepath.Join(s.session.Project, cmp.Or(c.file, "Dockerfile"))
			must(0, os.WriteFile(file, []byte(strings.Replace(cmp.Or(c.text, twoStages), "#prepare", c.prepare, 1)+c.more), 0o600))
			var notes strings.Builder
			docker := &client{Streams: shim.Streams{Err: &notes}}
			flags := buildFlags{args: strings.Fields(c.args)}
			build := image.DockerfileBuild{Context: s.session.Project, Dockerfile: file, Target: c.target, Args: flags.buildArgs()}
			got, _ := docker.chooseRecipe(t.Context(), must(s.session.Config()), build, []string{c.tag})
			if got.Name != c.want || !strings.Contains(notes.String(), c.says) || (notes.Len() == 0) != (c.want+c.says == "") {
				t.Errorf("got the recipe %q and the note %q, want %q and %q", got.Name, notes.String(), c.want, c.says)
			}
		})
	}
}

func TestARecipeIsBuiltWithTheCallsStampsAndLabels(t *testing.T) {
	s := newShell(t, operator+"-- Dockerfile --\n"+twoStages)
	s.ok("build --build-arg VERSION=v1.2.3-stamp --label a=b -t example.com/operator:v0.0.1 .")
	s.prints("inspect -f {{.Config.Entrypoint}}{{.Config.Labels}} example.com/operator:v0.0.1", "[/manager]map[a:b]")
	if archive := s.ok("save example.com/operator"); !strings.Contains(archive, "-X main.version=old -X main.version=v1.2.3-stamp") {
		t.Error("the program was not linked with the call's version last")
	}

	t.Setenv(recipesVariable, "off")
	must(0, os.WriteFile("Dockerfile", []byte("FROM scratch\nCMD [\"own\"]\n"), 0o600))
	s.ok("build -t controller .")
	s.prints("inspect -f {{.Config.Cmd}} controller", "[own]")
}
