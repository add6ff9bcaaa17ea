package watch

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// ComponentScope returns all the files that components are rendered from. It reports false if one also depends on
// something that no file shows, such as a download with no checksum.
func ComponentScope(components []config.Component) (Scope, bool) {
	var s Scope
	visited := map[string]bool{}
	for _, component := range components {
		if component.LoadRestrictor == config.LoadAnywhere {
			return Scope{}, false
		}
		for _, path := range append(component.Files(), component.Kustomize) {
			if path.IsLocal() {
				s.addParts(path.Name, visited)
			} else if path.Name != "" && path.SHA256 == "" {
				return Scope{}, false
			}
		}
	}
	return Scope{Whole: s.Roots, Patterns: []string{".git"}}, !slices.ContainsFunc(s.Roots, hasRemoteParts)
}

func hasRemoteParts(dir string) bool {
	for _, name := range indexFiles {
		documents, _ := input.ReadYAML(filepath.Join(dir, name))
		for _, document := range documents {
			if _, hasCharts := document.Get("helmCharts"); hasCharts {
				return true
			}
			for _, part := range partsOf(document) {
				if _, err := os.Stat(beside(document.File, part)); err != nil {
					return true
				}
			}
		}
	}
	return false
}
