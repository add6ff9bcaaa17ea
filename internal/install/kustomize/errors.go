package kustomize

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/seatrial/seatrial/internal/project/input"
)

var (
	missingGenerator = regexp.MustCompile(`Kind:"(\w+)".* Name:"([^"]+)".* does not exist; cannot merge`)
	outsideRoot      = regexp.MustCompile(`security; file '([^']+)' is not in or below '([^']+)'`)
)

// explain looks for the mistake in the kustomizations, from the one that was read last.
func (s *fileSystem) explain(dir string, at input.Position, failure error) error {
	if len(s.files) == 0 {
		return input.Errorf(at, `%s has no kustomization.yaml; for plain files, use "manifests" instead of "kustomize"`, input.Display(dir))
	}
	if err := s.repeatedKey(failure); err != nil {
		return err
	}
	for _, file := range slices.Backward(s.files) {
		documents, _ := input.ReadYAML(file)
		if !IsKustomization(file) || len(documents) == 0 {
			continue
		}
		if err := checkKustomization(documents[0]); err != nil {
			return err
		}
	}
	if outside := outsideRoot.FindStringSubmatch(failure.Error()); outside != nil {
		return outsideRootError(at, outside[1], outside[2])
	}
	if missing := missingGenerator.FindStringSubmatch(failure.Error()); missing != nil {
		const format = `%s has no generator of a %s named %q to merge with; check the name`
		return input.Errorf(at, format, input.Display(dir), missing[1], missing[2])
	}
	return input.Errorf(at, "kustomize cannot build %s: %v", input.Display(dir), failure)
}

// repeatedKey gives a place to kustomize's refusal of a key that is set twice, or returns nil.
func (s *fileSystem) repeatedKey(failure error) error {
	if !strings.Contains(failure.Error(), "already defined") {
		return nil
	}
	for _, file := range slices.Backward(s.files) {
		if _, err := input.ReadYAML(file); err != nil && !IsKustomization(file) {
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
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				errs = append(errs, input.Errorf(item.Position(), "%q does not exist%s", name, input.SuggestPath(dir, path)))
			}
		}
	}
	return errors.Join(errs...)
}
