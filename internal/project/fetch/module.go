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
	var candidates []string
	for prefix := wanted; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		candidates = append(candidates, prefix)
	}
	known, err := f.goCommand(ctx, append([]string{"list", "-m", "-e", "-f={{if or .Version .Main}}{{.Path}}{{end}}", "--"}, candidates...)...)
	if err != nil {
		return source, input.Errorf(source.At, "cannot look for the module of %s: %v", wanted, err)
	}
	modules := strings.Fields(known)
	if len(modules) == 0 {
		return source, input.Errorf(source.At, "the project's go.mod requires no module that holds %s; add it with `go get`", wanted)
	}
	find := []string{"list", "-m", "-f={{.Dir}}", modules[0]}
	dir, err := f.goCommand(ctx, find...)
	if err == nil && dir == "" {
		if _, err = f.goCommand(ctx, "mod", "download", modules[0]); err == nil {
			dir, err = f.goCommand(ctx, find...)
		}
	}
	if err != nil {
		return source, fmt.Errorf("%s: cannot download the module %s: %w", source.At, modules[0], err)
	}
	source.Name = filepath.Join(dir, strings.TrimPrefix(wanted, modules[0]))
	if _, err := os.Stat(source.Name); err != nil || dir == "" {
		return source, input.Errorf(source.At, "the module %s has no %s%s", modules[0], strings.TrimPrefix(wanted, modules[0]+"/"), input.SuggestPath(dir, source.Name))
	}
	return source, nil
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
