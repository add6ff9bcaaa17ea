package kustomize

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// fileSystem is the disk as kustomize sees it. It checks each YAML file as it is
// read and notes it, since kustomize gives positions neither for its errors nor
// for its objects.
type fileSystem struct {
	filesys.FileSystem
	// files are those that were read, in order. The first is the top kustomization.
	files []string
	// generatorFiles need not be YAML whatever their names.
	generatorFiles []string
	// inputErr is our own error for a file, without kustomize's wrapping.
	inputErr  error
	overrides config.Overrides
	inMemory  map[string][]byte
	charts    *chartInflater
	// warnings are shown only if the build succeeds.
	warnings []error
}

func (s *fileSystem) ReadFile(path string) ([]byte, error) {
	if data, provided := s.inMemory[path]; provided {
		return data, nil
	}
	data, err := s.FileSystem.ReadFile(path)
	if err != nil || slices.Contains(s.generatorFiles, path) {
		return data, err
	}
	if !IsManifest(path) && !IsKustomization(path) {
		// A resource or a patch may have any name.
		return data, s.fail(input.Reader{ForKustomize: true}.CheckLimits(path, data))
	}
	isFirstRead := !slices.Contains(s.files, path)
	if isFirstRead {
		s.files = append(s.files, path)
	}
	documents, err := input.Reader{ForKustomize: true, Warn: func(warning error) {
		if isFirstRead {
			s.warnings = append(s.warnings, warning)
		}
	}}.ParseYAML(path, data)
	if err != nil {
		return nil, s.fail(err)
	}
	for _, document := range documents {
		if err := checkInlinePatches(document); err != nil {
			return nil, s.fail(err)
		}
		s.noteGeneratorFiles(document)
	}
	data = input.AsUTF8(data)
	// Kustomize reports a kustomization that is not valid itself.
	var k types.Kustomization
	isValid := IsKustomization(path) && len(documents) > 0 && k.Unmarshal(data) == nil
	if !isValid {
		return data, nil
	}
	changed, err := s.rewrite(path, documents[0], &k)
	if err != nil {
		return nil, s.fail(err)
	}
	if !changed {
		return data, nil
	}
	return yaml.Marshal(k)
}

// fail keeps an error, if there is one, from kustomize's wrapping.
func (s *fileSystem) fail(err error) error {
	if err != nil {
		s.inputErr = err
	}
	return err
}

// rewrite gives a kustomization its rendered charts, and the top one the component's overrides.
// It reports whether it has changed anything.
func (s *fileSystem) rewrite(path string, written input.Node, k *types.Kustomization) (bool, error) {
	dir := filepath.Dir(path)
	manifests, err := s.charts.inflate(dir, written, k)
	if err != nil {
		return false, err
	}
	for _, rendered := range manifests {
		k.Resources = append(k.Resources, s.addInMemory(dir, rendered))
	}
	if path != s.files[0] || reflect.ValueOf(s.overrides).IsZero() {
		return len(manifests) > 0, nil
	}
	return true, s.override(dir, k)
}

// addInMemory makes a file appear in a folder, in memory alone, and returns its name.
func (s *fileSystem) addInMemory(dir string, data []byte) string {
	name := fmt.Sprintf(".seatrial-%d", len(s.inMemory))
	s.inMemory[filepath.Join(dir, name)] = data
	return name
}

// noteGeneratorFiles takes a kustomization, or the settings of one generator.
func (s *fileSystem) noteGeneratorFiles(document input.Node) {
	configMaps, _ := document.Get("configMapGenerator")
	secrets, _ := document.Get("secretGenerator")
	for _, generator := range slices.Concat([]input.Node{document}, configMaps.Items(), secrets.Items()) {
		files, _ := generator.Get("files")
		for _, file := range files.Items() {
			name, _ := file.Text()
			path := filepath.Join(filepath.Dir(document.File), name[strings.Index(name, "=")+1:])
			if resolved, err := filepath.EvalSymlinks(path); err == nil {
				s.generatorFiles = append(s.generatorFiles, path, resolved)
			}
		}
	}
}

// CleanedAbs is how kustomize checks that a file is beneath its kustomization.
func (s *fileSystem) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, provided := s.inMemory[path]; provided {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return s.FileSystem.CleanedAbs(path)
}
