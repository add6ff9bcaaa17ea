package kustomize

import (
	"os"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// override adds the component's overrides to the top kustomization.
func (s *fileSystem) override(dir string, k *types.Kustomization) error {
	for _, replacement := range s.overrides.Images {
		k.Images = slices.DeleteFunc(k.Images, func(image types.Image) bool { return image.Name == replacement.Name })
		k.Images = append(k.Images, replacement)
	}
	for _, generator := range s.overrides.ConfigMaps {
		var earlier types.ConfigMapArgs
		if i := slices.IndexFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return g.Name == generator.Name }); i >= 0 {
			earlier = k.ConfigMapGenerator[i]
		}
		args, err := s.mergingGenerator(dir, generator, earlier.Namespace)
		if err != nil {
			return err
		}
		k.ConfigMapGenerator = append(k.ConfigMapGenerator, types.ConfigMapArgs{GeneratorArgs: args})
	}
	for _, generator := range s.overrides.Secrets {
		var earlier types.SecretArgs
		if i := slices.IndexFunc(k.SecretGenerator, func(g types.SecretArgs) bool { return g.Name == generator.Name }); i >= 0 {
			earlier = k.SecretGenerator[i]
		}
		args, err := s.mergingGenerator(dir, generator, earlier.Namespace)
		if err != nil {
			return err
		}
		k.SecretGenerator = append(k.SecretGenerator, types.SecretArgs{GeneratorArgs: args, Type: earlier.Type})
	}
	return s.addPatches(dir, k)
}

// mergingGenerator returns a generator that sets its keys in the object of an earlier one with the same name.
func (s *fileSystem) mergingGenerator(dir string, generator config.Generator, namespace string) (types.GeneratorArgs, error) {
	args := types.GeneratorArgs{Name: generator.Name, Namespace: namespace, Behavior: types.BehaviorMerge.String()}
	for key, value := range generator.Literals {
		args.FileSources = append(args.FileSources, key+"="+s.addInMemory(dir, []byte(value)))
	}
	for key, file := range generator.Files {
		data, err := os.ReadFile(file.Name)
		if err != nil {
			return args, err
		}
		args.FileSources = append(args.FileSources, key+"="+s.addInMemory(dir, data))
	}
	return args, nil
}

// addPatches copies their files in memory, since kustomize reads none outside the kustomization's folder.
func (s *fileSystem) addPatches(dir string, k *types.Kustomization) error {
	for _, patch := range s.overrides.Patches {
		if patch.Path != "" {
			data, err := os.ReadFile(patch.Path)
			if err != nil {
				return err
			}
			patch.Path = s.addInMemory(dir, input.AsUTF8(data))
		}
		k.Patches = append(k.Patches, patch)
	}
	return nil
}
