package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/input"
)

var missingGenerator = regexp.MustCompile(`Kind:"(\w+)".* Name:"([^"]+)".* does not exist; cannot merge`)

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
}

func (s *sources) ReadFile(path string) ([]byte, error) {
	if data, provided := s.inMemory[path]; provided {
		return data, nil
	}
	data, err := s.FileSystem.ReadFile(path)
	if err != nil || !isManifest(path) && !isKustomization(path) || slices.Contains(s.verbatim, path) {
		return data, err
	}
	if !slices.Contains(s.files, path) {
		s.files = append(s.files, path)
	}
	documents, err := input.ParseYAML(path, data)
	if err != nil {
		s.mistake = err
		return nil, err
	}
	for _, document := range documents {
		s.noteGeneratorFiles(document)
	}
	if path == s.files[0] && !reflect.ValueOf(s.overrides).IsZero() {
		if changed, err := s.override(path, input.AsUTF8(data)); err == nil || len(s.inMemory) > 0 {
			return changed, err
		}
	}
	return input.AsUTF8(data), nil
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

func renderKustomization(dir string, at input.Position, overrides config.Overrides) ([]Object, error) {
	disk := &sources{FileSystem: filesys.MakeFsOnDisk(), overrides: overrides, inMemory: map[string][]byte{}}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, dir)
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
			return nil, input.Errorf(at, "kustomize gave a %s that cannot be read: %v", resource.GetKind(), err)
		}
		if origin, found := likelyOrigin(object, written); found {
			object.At, object.source = origin.Position(), origin
		}
		objects = append(objects, object)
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
	for _, file := range slices.Backward(s.files) {
		if documents, _ := input.ReadYAML(file); isKustomization(file) && len(documents) > 0 {
			if err := checkKustomization(documents[0]); err != nil {
				return err
			}
		}
	}
	if missing := missingGenerator.FindStringSubmatch(failure.Error()); missing != nil {
		return input.Errorf(at, `%s has no generator of a %s named %q to merge with; check the name`, input.Display(dir), missing[1], missing[2])
	}
	return input.Errorf(at, "kustomize cannot build %s: %v", input.Display(dir), failure)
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
