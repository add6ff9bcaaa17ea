package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/input"
)

// CheckPaths reports every image and component source that is not there.
func (c *Config) CheckPaths() error {
	var errs []error
	for _, image := range c.Images {
		if source := cmp.Or(image.Go, image.Archive, image.Dockerfile); filepath.IsAbs(source) {
			errs = append(errs, c.checkPath(Path{source, image.At}, false))
		}
		if folder := cmp.Or(image.Dir, image.Context); folder != "" {
			errs = append(errs, c.checkPath(Path{folder, image.At}, true))
		}
	}
	for _, file := range c.Cluster.FlagFiles {
		errs = append(errs, c.checkPath(Path{file, c.ClusterAt["apiServerFlags"]}, false))
	}
	for _, component := range c.Components {
		if component.Kustomize != "" {
			errs = append(errs, c.checkPath(Path{component.Kustomize, component.At}, true))
		}
		for _, path := range component.Manifests {
			errs = append(errs, c.checkPath(path, false))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) checkPath(path Path, mustBeFolder bool) error {
	shown, err := filepath.Rel(c.Dir, path.Name)
	if err != nil {
		shown = path.Name
	}
	info, err := os.Stat(path.Name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return input.Errorf(path.At, "%q does not exist%s", shown, input.SuggestPath(c.Dir, path.Name))
	case err != nil:
		return input.Errorf(path.At, "cannot open %q: %v", shown, input.Cause(err))
	case mustBeFolder && !info.IsDir():
		return input.Errorf(path.At, "%q is a file; name a folder, such as %q", shown, filepath.Dir(shown))
	}
	return nil
}
