package image

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
)

//go:embed coveragent/agent.go
var agentSource []byte

const (
	agentName = "zz_seatrial_cover"
	// toolWrapper gives the cover tool the real path of the stub, since that tool does not read overlays.
	toolWrapper = `sh -c 'case $0 in */cover) for a; do shift; case $a in */` + agentName +
		`.go) a=$SEATRIAL_STUB;; esac; set -- "$@" "$a"; done;; esac; exec "$0" "$@"'`
)

// Package is a Go package of a program.
type Package struct{ ImportPath, Dir string }

// OwnPackages returns the packages of a Go image that are in the user's own modules, with
// the main package last. It returns none for someone else's program.
func OwnPackages(ctx context.Context, projectDir string, spec config.Image) ([]Package, error) {
	dir, target := locatePackage(projectDir, spec.Go)
	if strings.HasSuffix(target, ".go") {
		target = "./" + filepath.Dir(target)
	}
	const format = "-f={{if and .Module .Module.Main}}{{.ImportPath}} {{.Dir}}{{else}}-{{end}}"
	output, err := goCommand{dir, spec, native.Architecture}.run(ctx, "list", []string{"-deps", format}, target)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(output, "\n-\n") { // The main package is listed last.
		return nil, nil
	}
	var packages []Package
	for line := range strings.Lines(output) {
		if name, folder, isOwn := strings.Cut(strings.TrimSuffix(line, "\n"), " "); isOwn {
			packages = append(packages, Package{name, folder})
		}
	}
	return packages, nil
}

// instrument changes spec to build with coverage and the agent. It returns more flags for `go build`,
// and the path of a stub that imports the agent. The stub and the agent are in an overlay, so
// the user's folder stays as it is. A program from someone else's module is left alone.
func instrument(ctx context.Context, projectDir string, spec *config.Image, binary string) (flags []string, stub string, err error) {
	packages, err := OwnPackages(ctx, projectDir, *spec)
	if err != nil || len(packages) == 0 {
		return nil, "", err
	}
	var covered []string
	if strings.HasSuffix(spec.Go, ".go") {
		covered = append(covered, "command-line-arguments")
	}
	for _, own := range packages {
		covered = append(covered, own.ImportPath)
	}
	main := packages[len(packages)-1]
	stub = filepath.Join(main.Dir, agentName+".go")
	stubFile, agentFile, overlayFile := binary+"-stub.go", binary+"-agent.go", binary+"-overlay.json"
	replacements := map[string]string{stub: stubFile, filepath.Join(main.Dir, agentName, "agent.go"): agentFile}
	overlay, _ := json.Marshal(map[string]any{"Replace": replacements})
	err = writeFiles(map[string][]byte{
		stubFile:    fmt.Appendf(nil, "package main\n\nimport _ %q\n", main.ImportPath+"/"+agentName),
		agentFile:   agentSource,
		overlayFile: overlay,
	})
	if err != nil {
		return nil, "", err
	}
	// The agent uses go:linkname, since there is no public way to run code at exit.
	spec.LDFlags += " -checklinkname=0"
	spec.Env = maps.Collect(maps.All(spec.Env)) // a copy that is never nil
	spec.Env["SEATRIAL_STUB"] = stubFile
	return []string{
		"-cover", "-covermode=atomic", "-coverpkg=" + strings.Join(covered, ","), "-overlay=" + overlayFile, "-toolexec=" + toolWrapper,
	}, stub, nil
}

func writeFiles(files map[string][]byte) error {
	for path, data := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
