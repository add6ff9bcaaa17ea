package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/input"
)

// override returns the top kustomization with the component's overrides. Their
// files appear beside it in memory alone.
func (s *sources) override(path string, text []byte) ([]byte, error) {
	var k types.Kustomization
	if err := k.Unmarshal(text); err != nil {
		return nil, err
	}
	for _, replacement := range s.overrides.Images {
		k.Images = append(slices.DeleteFunc(k.Images, func(image types.Image) bool { return image.Name == replacement.Name }), replacement)
	}
	var errs []error
	provide := func(data []byte, err error) string {
		name := fmt.Sprintf(".seatrial-%d", len(s.inMemory))
		s.inMemory[filepath.Join(filepath.Dir(path), name)], errs = data, append(errs, err)
		return name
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
	encoded, err := yaml.Marshal(k)
	return encoded, errors.Join(append(errs, err)...)
}

// CleanedAbs is how kustomize checks that a file is beneath its kustomization.
func (s *sources) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, provided := s.inMemory[path]; provided {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return s.FileSystem.CleanedAbs(path)
}
