package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// Local returns the place on disk of a path that is not a URL. It downloads the
// Go module that the path lies in, if it does, at the version that the project uses.
func (f Fetcher) Local(ctx context.Context, source config.Path) (config.Path, error) {
	wanted, inModule := strings.CutPrefix(source.Name, config.ModulePrefix)
	if !inModule {
		return source, nil
	}
	wanted = path.Clean(wanted)
	module, err := f.moduleOf(ctx, wanted)
	if err != nil {
		return source, input.Errorf(source.At, "cannot look for the module of %s: %v", wanted, err)
	}
	if module == "" {
		return source, input.Errorf(source.At, "the project's go.mod requires no module that holds %s; add it with `go get`", wanted)
	}
	dir, err := f.moduleDir(ctx, module)
	if err != nil {
		return source, fmt.Errorf("%s: cannot download the module %s: %w", source.At, module, err)
	}
	source.Name = filepath.Join(dir, strings.TrimPrefix(wanted, module))
	if _, err := os.Stat(source.Name); err != nil || dir == "" {
		missing := strings.TrimPrefix(wanted, module+"/")
		return source, input.Errorf(source.At, "the module %s has no %s%s", module, missing, input.SuggestPath(dir, source.Name))
	}
	return source, nil
}

// moduleOf returns the module of the project's build whose path is the longest prefix of name, or "".
func (f Fetcher) moduleOf(ctx context.Context, name string) (string, error) {
	args := []string{"list", "-m", "-e", "-f={{if or .Version .Main}}{{.Path}}{{end}}", "--"}
	for prefix := name; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		args = append(args, prefix)
	}
	modules, err := f.goCommand(ctx, args...)
	if err != nil {
		return "", err
	}
	longest, _, _ := strings.Cut(modules, "\n")
	return longest, nil
}

// moduleDir returns a module's folder, and downloads the module if it is not in Go's cache.
func (f Fetcher) moduleDir(ctx context.Context, module string) (string, error) {
	find := []string{"list", "-m", "-f={{.Dir}}", module}
	dir, err := f.goCommand(ctx, find...)
	if err != nil || dir != "" {
		return dir, err
	}
	if _, err := f.goCommand(ctx, "mod", "download", module); err != nil {
		return "", err
	}
	return f.goCommand(ctx, find...)
}

func (f Fetcher) goCommand(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.Project, &stdout, &stderr
	if err := process.Run(ctx, cmd); err != nil {
		return "", errors.New(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return strings.TrimSpace(stdout.String()), nil
}

// Documents reads a YAML file, wherever it is.
func (f Fetcher) Documents(ctx context.Context, source config.Path) ([]input.Node, error) {
	if input.IsURL(source.Name) {
		data, shown, err := f.URL(ctx, source)
		if err != nil {
			return nil, err
		}
		return f.Reader().ParseYAML(shown, data)
	}
	local, err := f.Local(ctx, source)
	if err != nil {
		return nil, err
	}
	return f.Reader().ReadYAML(local.Name)
}
