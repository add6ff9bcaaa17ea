package config

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/project/input"
)

// CheckPaths reports every image and component source that is not there.
func (c *Config) CheckPaths() error {
	var errs []error
	for _, image := range c.Images {
		errs = append(errs, c.checkImagePaths(image)...)
	}
	for _, file := range c.Cluster.FlagFiles {
		errs = append(errs, c.checkPath(Path{Name: file, At: c.ClusterAt["apiServerFlags"]}, false))
	}
	for _, component := range c.Components {
		if component.Kustomize.IsLocal() {
			errs = append(errs, c.checkPath(component.Kustomize, true))
		}
		for _, path := range component.Files() {
			if path.IsLocal() {
				errs = append(errs, c.checkPath(path, false))
			}
		}
	}
	if c.Cluster.KindConfig != "" {
		errs = append(errs, c.checkPath(Path{Name: c.Cluster.KindConfig, At: c.ClusterAt["config"]}, false))
	}
	return errors.Join(errs...)
}

func (c *Config) checkImagePaths(image Image) []error {
	var errs []error
	if source := cmp.Or(image.Go, image.Archive, image.Dockerfile); filepath.IsAbs(source) {
		errs = append(errs, c.checkPath(Path{Name: source, At: image.At}, false))
	}
	if folder := cmp.Or(image.Dir, image.Context); folder != "" {
		errs = append(errs, c.checkPath(Path{Name: folder, At: image.At}, true))
	}
	for _, file := range image.Contents.Files {
		errs = append(errs, c.checkPath(file.Source, false))
	}
	return errs
}

// Files returns the files and folders that the component is made from.
func (c Component) Files() []Path {
	paths := slices.Clone(c.Manifests)
	if c.Helm != nil {
		paths = append(paths, c.Helm.Chart)
		for _, values := range c.Helm.Values {
			paths = append(paths, values.File)
		}
	}
	for _, generator := range slices.Concat(c.Overrides.ConfigMaps, c.Overrides.Secrets) {
		paths = slices.AppendSeq(paths, maps.Values(generator.Files))
	}
	for _, patch := range c.Overrides.Patches {
		paths = append(paths, Path{Name: patch.Path, At: c.At})
	}
	return paths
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
