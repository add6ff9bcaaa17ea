package watch

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// indexFiles make a folder a kustomization or a chart.
var indexFiles = append(konfig.RecognizedKustomizationFileNames(), "Chart.yaml")

// ScopeOf returns a project's folder, the paths that its settings name, and the Go modules,
// bases and charts that those refer to. It skips a file that it cannot read; the run reports that.
func ScopeOf(project config.Outline) Scope {
	s := Scope{Roots: append(project.Paths(), project.Dir)}
	for _, image := range project.Images {
		s.addImage(image, project.Dir)
	}
	// Suites may be Go tests.
	if hasEntry(project.Dir, "go.mod") {
		s.addModule(project.Dir)
	}
	visited := map[string]bool{}
	for _, component := range project.Components {
		if component.Kustomize.IsLocal() {
			s.addParts(component.Kustomize.Name, visited)
		}
		if component.Helm != nil && component.Helm.Chart.IsLocal() {
			s.addParts(component.Helm.Chart.Name, visited)
		}
	}
	return s
}

// SourceScope returns where a project's programs may have their source code: its folder and its Go modules, without its tests.
func SourceScope(project *config.Config) Scope {
	s := Scope{Roots: []string{project.Dir}}
	for _, image := range project.Images {
		if filepath.IsAbs(image.Go) {
			s.addModule(image.Go)
		}
	}
	for _, suite := range project.Tests {
		if suite.Chainsaw != "" {
			s.Excluded = append(s.Excluded, suite.Chainsaw)
		}
	}
	return s
}

func (s *Scope) addImage(image config.Image, projectDir string) {
	for _, file := range image.Contents.Files {
		// The project's own folder also holds .git, and what the tests write.
		if !config.Within(projectDir, file.Source.Name) {
			s.Whole = append(s.Whole, file.Source.Name)
		}
	}
	switch {
	case image.Dir != "":
		s.Whole = append(s.Whole, image.Dir)
	case filepath.IsAbs(image.Go):
		s.addModule(image.Go)
	case image.Go != "":
		s.addModule(projectDir)
	}
}

// addModule adds a package's module, with the folders that its go.mod and go.work bring in.
func (s *Scope) addModule(dir string) {
	if path, data := findAbove(dir, "go.mod"); path != "" {
		s.Roots = append(s.Roots, filepath.Dir(path))
		if module, err := modfile.Parse(path, data, nil); err == nil {
			s.addReplacements(path, module.Replace)
		}
	}
	path, data := findAbove(dir, "go.work")
	if chosen := os.Getenv("GOWORK"); chosen != "" {
		path = chosen
		data, _ = os.ReadFile(chosen)
	}
	if !filepath.IsAbs(path) {
		return
	}
	s.Roots = append(s.Roots, path)
	if workspace, err := modfile.ParseWork(path, data, nil); err == nil {
		s.addReplacements(path, workspace.Replace)
		for _, use := range workspace.Use {
			s.Roots = append(s.Roots, beside(path, use.Path))
		}
	}
}

func (s *Scope) addReplacements(file string, replacements []*modfile.Replace) {
	for _, replacement := range replacements {
		if modfile.IsDirectoryPath(replacement.New.Path) {
			s.Roots = append(s.Roots, beside(file, replacement.New.Path))
		}
	}
}

// addParts adds the folders that a kustomization or a chart is made of.
func (s *Scope) addParts(dir string, visited map[string]bool) {
	dir = resolve(dir)
	if visited[dir] {
		return
	}
	visited[dir] = true
	s.Roots = append(s.Roots, dir)
	for _, name := range indexFiles {
		documents, _ := input.ReadYAML(filepath.Join(dir, name))
		for _, document := range documents {
			for _, part := range partsOf(document) {
				if path := beside(document.File, part); hasEntry(path, indexFiles...) {
					s.addParts(path, visited)
				}
			}
		}
	}
}

func partsOf(document input.Node) []string {
	var parts []string
	for _, key := range []string{"resources", "bases", "components", "generators", "transformers", "dependencies"} {
		list, _ := document.Get(key)
		for _, item := range list.Items() {
			if repository, found := item.Get("repository"); found {
				item = repository
			}
			if text, isText := item.Text(); isText {
				parts = append(parts, strings.TrimPrefix(text, "file://"))
			}
		}
	}
	return parts
}

func findAbove(dir, name string) (path string, data []byte) {
	for ; ; dir = filepath.Dir(dir) {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name), data
		}
		if dir == filepath.Dir(dir) {
			return "", nil
		}
	}
}

func beside(file, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(file), path)
}
