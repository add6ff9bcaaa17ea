package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/seatrial/seatrial/internal/input"
)

// sources is the disk as kustomize sees it. It notes the files that were read,
// since kustomize gives positions neither for its errors nor for its objects.
type sources struct {
	filesys.FileSystem
	files []string
}

func (s *sources) ReadFile(path string) ([]byte, error) {
	data, err := s.FileSystem.ReadFile(path)
	if err == nil && (isManifest(path) || isKustomization(path)) && !slices.Contains(s.files, path) {
		s.files = append(s.files, path)
	}
	return data, err
}

func renderKustomization(dir string, at input.Position) ([]Object, error) {
	disk := &sources{FileSystem: filesys.MakeFsOnDisk()}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, dir)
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

// explain looks for the mistake in the file that was read last, and then in
// the kustomizations before it.
func (s *sources) explain(dir string, at input.Position, failure error) error {
	if len(s.files) == 0 {
		return input.Errorf(at, `%s has no kustomization.yaml; for plain files, use "manifests" instead of "kustomize"`, input.Display(dir))
	}
	for i, file := range slices.Backward(s.files) {
		if i < len(s.files)-1 && !isKustomization(file) {
			continue
		}
		documents, err := input.ReadYAML(file)
		if err == nil && isKustomization(file) && len(documents) > 0 {
			err = checkKustomization(documents[0])
		}
		if err != nil {
			return err
		}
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
