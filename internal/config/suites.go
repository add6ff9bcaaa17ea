package config

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/input"
)

func (l *loader) suites(nodes []input.Node, profiles []string) []Suite {
	var suites []Suite
	names := unique{}
	for _, node := range nodes {
		var entry struct {
			Suite
			Variables  input.Node `json:"env"`
			As         input.Node `json:"as"`
			ConfigFile string     `json:"config"`
			ValueFiles input.Node `json:"values"`
			Reports    input.Node `json:"junit"`
		}
		if !l.decode(node, "a suite", &entry) || l.refuse(node, "as") {
			continue
		}
		suite := entry.Suite
		if suite.Profile != "" && !slices.Contains(profiles, suite.Profile) {
			l.failf(valueAt(node, "profile"), "there is no profile %q%s", suite.Profile, input.SuggestOrList(suite.Profile, profiles))
		}
		suite.Env = l.variables(entry.Variables, `"env"`)
		source := l.oneOf(node, "the suite", "chainsaw", "run")
		suite.At = valueAt(node, source)
		switch source {
		case "chainsaw":
			suite.Name = cmp.Or(suite.Name, folderName(suite.Chainsaw))
			suite.Chainsaw = l.absolute(suite.Chainsaw)
			l.onlyWith(node, "run", "timeout", "junit")
			if entry.ConfigFile != "" {
				suite.Config = Path{Name: l.absolute(entry.ConfigFile), At: valueAt(node, "config")}
			}
			suite.Values = l.paths(entry.ValueFiles, `"values"`)
		case "run":
			suite.Name = cmp.Or(suite.Name, suite.Run)
			l.onlyWith(node, "chainsaw", "config", "values")
			suite.JUnit = l.paths(entry.Reports, `"junit"`)
			if suite.Timeout < 0 {
				l.failf(valueAt(node, "timeout"), `"timeout" must not be negative`)
			}
		default:
			continue
		}
		l.claim(names, "suite", suite.Name, valueAt(node, "name"))
		suites = append(suites, suite)
	}
	return suites
}

func (l *loader) paths(node input.Node, subject string) []Path {
	var paths []Path
	for _, item := range l.texts(node, subject) {
		paths = append(paths, Path{Name: l.absolute(item.value), At: item.at})
	}
	return paths
}

func (c *Config) componentPaths() []string {
	var paths []string
	for _, component := range c.Components {
		for _, path := range append(component.files(), component.Kustomize) {
			paths = append(paths, path.Name)
		}
		if component.Helm != nil {
			paths = append(paths, filepath.Join(component.Helm.Chart.Name, "templates"), filepath.Join(component.Helm.Chart.Name, "crds"))
		}
	}
	return paths
}

func folderName(path string) string {
	if path = filepath.Clean(path); path != "." {
		return path
	}
	return "tests"
}
