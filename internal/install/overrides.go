package install

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// override adds the component's overrides to the top kustomization.
func (s *sources) override(dir string, k *types.Kustomization) error {
	for _, replacement := range s.overrides.Images {
		k.Images = append(slices.DeleteFunc(k.Images, func(image types.Image) bool { return image.Name == replacement.Name }), replacement)
	}
	var errs []error
	provide := func(data []byte, err error) string {
		errs = append(errs, err)
		return s.provide(dir, data)
	}
	// A later generator of the same name sets its keys in the earlier one's object.
	merging := func(generator config.Generator, earlier types.GeneratorArgs) types.GeneratorArgs {
		args := types.GeneratorArgs{Name: generator.Name, Namespace: earlier.Namespace, Behavior: types.BehaviorMerge.String()}
		for key, value := range generator.Literals {
			args.FileSources = append(args.FileSources, key+"="+provide([]byte(value), nil))
		}
		for key, file := range generator.Files {
			args.FileSources = append(args.FileSources, key+"="+provide(os.ReadFile(file.Name)))
		}
		return args
	}
	for _, generator := range s.overrides.ConfigMaps {
		var earlier types.ConfigMapArgs
		if i := slices.IndexFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return g.Name == generator.Name }); i >= 0 {
			earlier = k.ConfigMapGenerator[i]
		}
		k.ConfigMapGenerator = append(k.ConfigMapGenerator, types.ConfigMapArgs{GeneratorArgs: merging(generator, earlier.GeneratorArgs)})
	}
	for _, generator := range s.overrides.Secrets {
		var earlier types.SecretArgs
		if i := slices.IndexFunc(k.SecretGenerator, func(g types.SecretArgs) bool { return g.Name == generator.Name }); i >= 0 {
			earlier = k.SecretGenerator[i]
		}
		k.SecretGenerator = append(k.SecretGenerator, types.SecretArgs{GeneratorArgs: merging(generator, earlier.GeneratorArgs), Type: earlier.Type})
	}
	for _, patch := range s.overrides.Patches {
		if patch.Path != "" {
			data, err := os.ReadFile(patch.Path)
			patch.Path = provide(input.AsUTF8(data), err)
		}
		k.Patches = append(k.Patches, patch)
	}
	return errors.Join(errs...)
}

// CleanedAbs is how kustomize checks that a file is beneath its kustomization.
func (s *sources) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, provided := s.inMemory[path]; provided {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return s.FileSystem.CleanedAbs(path)
}
