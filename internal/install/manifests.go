package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
)

func readManifests(ctx context.Context, fetcher fetch.Fetcher, paths []config.Path) ([]Object, error) {
	var objects []Object
	var errs []error
	add := func(documents []input.Node, err error) {
		found, malformed := input.Objects(documents)
		objects, errs = append(objects, asWritten(found)...), append(errs, err, malformed)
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
			if isKustomization(file) {
				return nil, input.Errorf(path.At, `%s is a kustomization; name its folder with "kustomize" instead of "manifests"`, input.Display(file))
			}
			add(fetcher.Reader().ReadYAML(file))
		}
	}
	return objects, errors.Join(errs...)
}

func asWritten(found []input.Object) []Object {
	var objects []Object
	for _, object := range found {
		objects = append(objects, Object{Unstructured: object.Unstructured, At: object.Node.Position(), source: object.Node})
	}
	return objects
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
		if name := entry.Name(); !entry.IsDir() && !strings.HasPrefix(name, ".") && isManifest(name) {
			files = append(files, filepath.Join(path.Name, name))
		}
	}
	if len(files) == 0 {
		return nil, input.Errorf(path.At, "%s has no .yaml, .yml or .json file; subfolders are read only if they are listed", input.Display(path.Name))
	}
	return files, nil
}

func isManifest(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file))
}

func isKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}
