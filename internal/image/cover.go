package image

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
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
	// The cover tool alone knows nothing of overlays, so it is given the stub's real path.
	toolWrapper = `sh -c 'case $0 in */cover) for a; do shift; case $a in */` + agentName + `.go) a=$SEATRIAL_STUB;; esac; set -- "$@" "$a"; done;; esac; exec "$0" "$@"'`
)

// Package is one that a program is made of.
type Package struct{ ImportPath, Dir string }

// OwnPackages returns those of a Go image that are in the user's own modules, with
// its main package last. It returns none for someone else's program.
func OwnPackages(ctx context.Context, projectDir string, spec config.Image) ([]Package, error) {
	dir, target := locate(projectDir, spec.Go)
	if strings.HasSuffix(target, ".go") {
		target = "./" + filepath.Dir(target)
	}
	output, err := runGo(ctx, dir, spec, native.Architecture, "list", []string{"-deps", "-f={{if and .Module .Module.Main}}{{.ImportPath}} {{.Dir}}{{else}}-{{end}}"}, target)
	if err != nil || strings.HasSuffix(output, "\n-\n") {
		return nil, err
	}
	var packages []Package
	for line := range strings.Lines(output) {
		if name, folder, isOwn := strings.Cut(strings.TrimSuffix(line, "\n"), " "); isOwn {
			packages = append(packages, Package{name, folder})
		}
	}
	return packages, nil
}

// instrument changes a build to have coverage and the agent. An overlay adds that,
// so the user's folder stays as it is. It returns more flags, and the files to add to a list of files.
func instrument(ctx context.Context, projectDir string, spec *config.Image, binary string) (flags []string, stub string, err error) {
	packages, err := OwnPackages(ctx, projectDir, *spec)
	if len(packages) == 0 {
		return nil, "", err
	}
	main, covered := packages[len(packages)-1], []string{"command-line-arguments"}
	if !strings.HasSuffix(spec.Go, ".go") {
		covered = nil
	}
	for _, own := range packages {
		covered = append(covered, own.ImportPath)
	}
	stub = filepath.Join(main.Dir, agentName+".go")
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{stub: binary + "-stub.go", filepath.Join(main.Dir, agentName, "agent.go"): binary + "-agent.go"}})
	err = errors.Join(
		os.MkdirAll(filepath.Dir(binary), 0o700),
		os.WriteFile(binary+"-stub.go", fmt.Appendf(nil, "package main\n\nimport _ %q\n", main.ImportPath+"/"+agentName), 0o600),
		os.WriteFile(binary+"-agent.go", agentSource, 0o600),
		os.WriteFile(binary+"-overlay.json", overlay, 0o600),
	)
	// The agent has no public way to learn of an exit.
	spec.LDFlags += " -checklinkname=0"
	spec.Env = maps.Collect(maps.All(spec.Env))
	spec.Env["SEATRIAL_STUB"] = binary + "-stub.go"
	return []string{"-cover", "-covermode=atomic", "-coverpkg=" + strings.Join(covered, ","), "-overlay=" + binary + "-overlay.json", "-toolexec=" + toolWrapper}, stub, err
}
