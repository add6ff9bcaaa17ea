// Package kustomize builds a kustomization with the linked kustomize and Helm. It applies a component's
// overrides in memory, and gives objects and errors their positions in the user's files.
package kustomize

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// IsManifest reports whether a file's name is one that kubectl reads from a folder.
func IsManifest(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file))
}

// IsKustomization reports whether a file has one of the names that kustomize looks for.
func IsKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}

// Render returns the objects of a component's kustomization, which must be on disk.
// Its charts are rendered for the given version of Kubernetes.
func Render(ctx context.Context, fetcher fetch.Fetcher, component config.Component, kubernetes string) ([]manifest.Object, error) {
	options := krusty.MakeDefaultOptions()
	if component.LoadRestrictor == config.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	disk := &fileSystem{
		FileSystem: filesys.MakeFsOnDisk(),
		overrides:  component.Overrides,
		inMemory:   map[string][]byte{},
		charts: &chartInflater{
			ctx: ctx, fetcher: fetcher, kubernetes: kubernetes, restrictions: options.LoadRestrictions, inherited: map[string][]string{},
		},
	}
	resources, err := build(disk, component.Kustomize.Name, options)
	if disk.inputErr != nil {
		return nil, disk.inputErr
	}
	if err != nil {
		return nil, disk.explain(component.Kustomize.Name, component.At, err)
	}
	objects, err := disk.toObjects(resources, component.At)
	if err != nil {
		return nil, err
	}
	for _, warning := range disk.warnings {
		fetcher.Warn(warning)
	}
	return objects, nil
}

// build runs kustomize, without the advice that it prints on deprecated fields.
func build(disk filesys.FileSystem, dir string, options *krusty.Options) (resmap.ResMap, error) {
	var resources resmap.ResMap
	var err error
	process.WithoutStderr(func() { resources, err = krusty.MakeKustomizer(options).Run(disk, dir) })
	return resources, err
}

// toObjects places each object where it was written or, if that is not known, at the component.
func (s *fileSystem) toObjects(resources resmap.ResMap, component input.Position) ([]manifest.Object, error) {
	written := s.writtenObjects()
	var objects []manifest.Object
	for _, built := range resources.Resources() {
		fields, err := toUnstructured(built)
		if err != nil {
			if repeated := s.repeatedKey(err); repeated != nil {
				return nil, repeated
			}
			return nil, input.Errorf(component, "kustomize gave a %s that cannot be read: %v", built.GetKind(), err)
		}
		// Applied with the rest, a chart's test would run before what it tests is ready.
		if s.charts.used && helm.IsTest(fields) {
			continue
		}
		object := manifest.Object{Unstructured: fields, At: component}
		if origin, found := likelyOrigin(object, written); found {
			object.At = origin.Position()
			object.Source = origin
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func toUnstructured(built *resource.Resource) (*unstructured.Unstructured, error) {
	encoded, err := built.MarshalJSON()
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	return object, object.UnmarshalJSON(encoded)
}

// writtenObjects returns the objects in the files that kustomize has read.
func (s *fileSystem) writtenObjects() []input.Object {
	var all []input.Object
	for _, file := range s.files {
		objects, _ := input.ReadObjects(file) // Patches and settings are not objects.
		all = append(all, objects...)
	}
	return all
}

// likelyOrigin allows for a prefix or suffix on the name, and takes the longest name that fits.
func likelyOrigin(object manifest.Object, written []input.Object) (input.Node, bool) {
	var origin input.Node
	longest := 0
	for _, candidate := range written {
		name := candidate.GetName()
		if candidate.GetKind() == object.GetKind() && len(name) > longest && strings.Contains(object.GetName(), name) {
			origin = candidate.Node
			longest = len(name)
		}
	}
	return origin, longest > 0
}
