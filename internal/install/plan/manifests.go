package plan

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/install/kustomize"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
)

// readManifests reports the mistakes in all the files together.
func readManifests(ctx context.Context, fetcher fetch.Fetcher, paths []config.Path) ([]manifest.Object, error) {
	var objects []manifest.Object
	var errs []error
	add := func(documents []input.Node, err error) {
		found, malformed := input.Objects(documents)
		objects = append(objects, manifest.FromInput(found)...)
		errs = append(errs, err, malformed)
	}
	for _, path := range paths {
		if input.IsURL(path.Name) {
			add(fetcher.Documents(ctx, path))
			continue
		}
		path, err := fetcher.Local(ctx, path)
		if err != nil {
			return nil, err
		}
		files, err := manifestFiles(path)
		errs = append(errs, err)
		for _, file := range files {
			if kustomize.IsKustomization(file) {
				const advice = `name its folder with "kustomize" instead of "manifests"`
				return nil, input.Errorf(path.At, "%s is a kustomization; %s", input.Display(file), advice)
			}
			add(fetcher.Reader().ReadYAML(file))
		}
	}
	return objects, errors.Join(errs...)
}

// manifestFiles lists a folder as `kubectl apply -f` does: without its subfolders.
func manifestFiles(path config.Path) ([]string, error) {
	if info, err := os.Stat(path.Name); err != nil || !info.IsDir() {
		return []string{path.Name}, nil //nolint:nilerr // Reading it gives the better message.
	}
	entries, err := os.ReadDir(path.Name)
	if err != nil {
		return nil, input.Errorf(path.At, "cannot read %s: %v", input.Display(path.Name), input.Cause(err))
	}
	var files []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && !strings.HasPrefix(name, ".") && kustomize.IsManifest(name) {
			files = append(files, filepath.Join(path.Name, name))
		}
	}
	if len(files) == 0 {
		const advice = "subfolders are read only if they are listed"
		return nil, input.Errorf(path.At, "%s has no .yaml, .yml or .json file; %s", input.Display(path.Name), advice)
	}
	return files, nil
}
