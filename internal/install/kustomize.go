package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/process"
)

var (
	missingGenerator = regexp.MustCompile(`Kind:"(\w+)".* Name:"([^"]+)".* does not exist; cannot merge`)
	outsideRoot      = regexp.MustCompile(`security; file '([^']+)' is not in or below '([^']+)'`)
)

// sources is the disk as kustomize sees it. It checks each YAML file as it is
// read and notes it, since kustomize gives positions neither for its errors nor
// for its objects.
type sources struct {
	filesys.FileSystem
	files []string
	// verbatim are the generators' files, which need not be YAML whatever their names.
	verbatim  []string
	mistake   error
	overrides config.Overrides
	inMemory  map[string][]byte
	charts    *chartInflater
	// warnings are shown if kustomize lets their causes pass.
	warnings []error
}

func (s *sources) ReadFile(path string) ([]byte, error) {
	if data, provided := s.inMemory[path]; provided {
		return data, nil
	}
	data, err := s.FileSystem.ReadFile(path)
	if err != nil || !isManifest(path) && !isKustomization(path) || slices.Contains(s.verbatim, path) {
		return data, err
	}
	isFirstRead := !slices.Contains(s.files, path)
	if isFirstRead {
		s.files = append(s.files, path)
	}
	documents, err := input.Reader{Warn: func(warning error) {
		if isFirstRead {
			s.warnings = append(s.warnings, warning)
		}
	}}.ParseYAML(path, data)
	if err != nil {
		s.mistake = err
		return nil, err
	}
	for _, document := range documents {
		s.noteGeneratorFiles(document)
	}
	data = input.AsUTF8(data)
	// Kustomize reports a kustomization that is not valid itself.
	var k types.Kustomization
	if isValid := isKustomization(path) && len(documents) > 0 && k.Unmarshal(data) == nil; !isValid {
		return data, nil
	}
	changed, err := s.rewrite(path, documents[0], &k)
	if err != nil {
		s.mistake = err
		return nil, err
	}
	if !changed {
		return data, nil
	}
	return yaml.Marshal(k)
}

// rewrite gives a kustomization its rendered charts, and the top one the component's overrides.
func (s *sources) rewrite(path string, written input.Node, k *types.Kustomization) (changed bool, err error) {
	dir := filepath.Dir(path)
	manifests, err := s.charts.inflate(dir, written, k)
	if err != nil {
		return false, err
	}
	for _, manifest := range manifests {
		k.Resources = append(k.Resources, s.provide(dir, manifest))
	}
	if path != s.files[0] || reflect.ValueOf(s.overrides).IsZero() {
		return len(manifests) > 0, nil
	}
	return true, s.override(dir, k)
}

// provide makes a file appear in a folder, in memory alone, and returns its name.
func (s *sources) provide(dir string, data []byte) string {
	name := fmt.Sprintf(".seatrial-%d", len(s.inMemory))
	s.inMemory[filepath.Join(dir, name)] = data
	return name
}

// noteGeneratorFiles takes a kustomization, or the settings of one generator.
func (s *sources) noteGeneratorFiles(document input.Node) {
	maps, _ := document.Get("configMapGenerator")
	secrets, _ := document.Get("secretGenerator")
	for _, generator := range slices.Concat([]input.Node{document}, maps.Items(), secrets.Items()) {
		files, _ := generator.Get("files")
		for _, file := range files.Items() {
			name, _ := file.Text()
			path := filepath.Join(filepath.Dir(document.File), name[strings.Index(name, "=")+1:])
			if resolved, err := filepath.EvalSymlinks(path); err == nil {
				s.verbatim = append(s.verbatim, path, resolved)
			}
		}
	}
}

// build runs kustomize, without the advice that it prints on deprecated fields.
func (s *sources) build(dir string, options *krusty.Options) (resources resmap.ResMap, err error) {
	process.WithoutStderr(func() { resources, err = krusty.MakeKustomizer(options).Run(s, dir) })
	return resources, err
}

func renderKustomization(ctx context.Context, fetcher fetch.Fetcher, component config.Component, kubernetes string) ([]Object, error) {
	dir, at := component.Kustomize.Name, component.At
	options := krusty.MakeDefaultOptions()
	if component.LoadRestrictor == config.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	disk := &sources{
		FileSystem: filesys.MakeFsOnDisk(),
		overrides:  component.Overrides,
		inMemory:   map[string][]byte{},
		charts: &chartInflater{
			ctx: ctx, fetcher: fetcher, kubernetes: kubernetes, restrictions: options.LoadRestrictions, inherited: map[string][]string{},
		},
	}
	resources, err := disk.build(dir, options)
	if disk.mistake != nil {
		return nil, disk.mistake
	}
	if err != nil {
		return nil, disk.explain(dir, at, err)
	}
	written := disk.objects()
	var objects []Object
	for _, resource := range resources.Resources() {
		object := Object{Unstructured: &unstructured.Unstructured{}, At: at}
		encoded, err := resource.MarshalJSON()
		if err == nil {
			err = object.UnmarshalJSON(encoded)
		}
		if err != nil {
			return nil, cmp.Or(disk.repeatedKey(err), input.Errorf(at, "kustomize gave a %s that cannot be read: %v", resource.GetKind(), err))
		}
		// Applied with the rest, a chart's test would run before what it tests is ready.
		if disk.charts.used && helm.IsTest(object.Unstructured) {
			continue
		}
		if origin, found := likelyOrigin(object, written); found {
			object.At, object.source = origin.Position(), origin
		}
		objects = append(objects, object)
	}
	for _, warning := range disk.warnings {
		fetcher.Warn(warning)
	}
	return objects, nil
}

func (s *sources) objects() []input.Object {
	var all []input.Object
	for _, file := range s.files {
		objects, _ := input.ReadObjects(file) // patches and settings are not objects
		all = append(all, objects...)
	}
	return all
}

// likelyOrigin allows for a prefix or suffix on the name.
func likelyOrigin(object Object, written []input.Object) (origin input.Node, found bool) {
	longest := 0
	for _, candidate := range written {
		if name := candidate.GetName(); candidate.GetKind() == object.GetKind() && len(name) > longest && strings.Contains(object.GetName(), name) {
			origin, longest = candidate.Node, len(name)
		}
	}
	return origin, longest > 0
}

// explain looks for the mistake in the kustomizations, from the one that was read last.
func (s *sources) explain(dir string, at input.Position, failure error) error {
	if len(s.files) == 0 {
		return input.Errorf(at, `%s has no kustomization.yaml; for plain files, use "manifests" instead of "kustomize"`, input.Display(dir))
	}
	if err := s.repeatedKey(failure); err != nil {
		return err
	}
	for _, file := range slices.Backward(s.files) {
		if documents, _ := input.ReadYAML(file); isKustomization(file) && len(documents) > 0 {
			if err := checkKustomization(documents[0]); err != nil {
				return err
			}
		}
	}
	if outside := outsideRoot.FindStringSubmatch(failure.Error()); outside != nil {
		return outsideRootError(at, outside[1], outside[2])
	}
	if missing := missingGenerator.FindStringSubmatch(failure.Error()); missing != nil {
		return input.Errorf(at, `%s has no generator of a %s named %q to merge with; check the name`, input.Display(dir), missing[1], missing[2])
	}
	return input.Errorf(at, "kustomize cannot build %s: %v", input.Display(dir), failure)
}

// repeatedKey gives a place to kustomize's refusal of a key that is set twice, or returns nil.
func (s *sources) repeatedKey(failure error) error {
	if !strings.Contains(failure.Error(), "already defined") {
		return nil
	}
	for _, file := range slices.Backward(s.files) {
		if _, err := input.ReadYAML(file); err != nil && !isKustomization(file) {
			return err
		}
	}
	return nil
}

func outsideRootError(at input.Position, file, root string) error {
	return input.Errorf(at, `the kustomization in %s reads %s, which is outside its folder; to allow that, add "loadRestrictor: none"`,
		input.Display(root), input.Display(file))
}

func checkKustomization(document input.Node) error {
	errs := []error{document.Decode(new(types.Kustomization))}
	dir := filepath.Dir(document.File)
	for _, key := range []string{"resources", "bases", "components", "crds", "configurations", "patches"} {
		list, _ := document.Get(key)
		for _, item := range list.Items() {
			if path, found := item.Get("path"); found {
				item = path
			}
			name, isText := item.Text()
			if !isText || strings.Contains(name, ":") || strings.HasPrefix(name, "github.com/") || filepath.IsAbs(name) {
				continue
			}
			if _, err := os.Stat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
				errs = append(errs, input.Errorf(item.Position(), "%q does not exist%s", name, input.SuggestPath(dir, filepath.Join(dir, name))))
			}
		}
	}
	return errors.Join(errs...)
}
