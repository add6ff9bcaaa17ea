package config

import (
	"cmp"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/input"
)

func (l *loader) suites(nodes []input.Node) []Suite {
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
			Profile    input.Node `json:"profile"`
		}
		if !l.decode(node, "a suite", &entry) || l.refuse(node, "as", "profile") {
			continue
		}
		suite := entry.Suite
		suite.Env = l.variables(entry.Variables, `"env"`)
		source := l.oneOf(node, "the suite", "chainsaw", "run")
		suite.At = valueAt(node, source)
		switch source {
		case "chainsaw":
			suite.Name = cmp.Or(suite.Name, folderName(suite.Chainsaw))
			suite.Chainsaw = l.absolute(suite.Chainsaw)
			l.onlyWith(node, "run", "timeout", "junit")
			if entry.ConfigFile != "" {
				suite.Config = Path{l.absolute(entry.ConfigFile), valueAt(node, "config")}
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
		paths = append(paths, Path{l.absolute(item.value), item.at})
	}
	return paths
}

func (c *Config) componentPaths() []string {
	var paths []string
	for _, component := range c.Components {
		paths = append(paths, component.Kustomize)
		for _, manifest := range component.Manifests {
			paths = append(paths, manifest.Name)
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
