package config

import (
	"cmp"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/project/input"
)

func (l *loader) suites(nodes []input.Node, config *Config) []Suite {
	var suites []Suite
	names := unique{}
	for _, node := range nodes {
		suite, valid := l.suite(node, config)
		if !valid {
			continue
		}
		l.checkUnique(names, "suite", suite.Name, valueAt(node, "name"))
		suites = append(suites, suite)
	}
	return suites
}

// suite reports false for an entry that cannot be decoded or has no source.
func (l *loader) suite(node input.Node, config *Config) (Suite, bool) {
	var entry suiteEntry
	if !l.decode(node, "a suite", &entry) {
		return Suite{}, false
	}
	l.checkProfileAndUser(node, entry, config)
	suite := Suite{
		Run:     entry.Run,
		As:      entry.As,
		Profile: entry.Profile,
		Timeout: entry.Timeout,
		Setup:   l.commands(entry.Setup, `"setup"`),
		Env:     l.variables(entry.Env, `"env"`),
	}
	source := l.oneOf(node, "the suite", "chainsaw", "run", "findings")
	suite.At = valueAt(node, source)
	switch source {
	case "chainsaw":
		suite.Name = cmp.Or(entry.Name, folderName(entry.Chainsaw))
		suite.Chainsaw = l.absolute(entry.Chainsaw)
		l.onlyWith(node, "run", "envtest", "timeout", "junit", "shims", "shell")
		if entry.Config != "" {
			suite.Config = Path{Name: l.absolute(entry.Config), At: valueAt(node, "config")}
		}
		suite.Values = l.paths(entry.Values, `"values"`)
		suite.Selector = l.selector(entry.Selector, valueAt(node, "selector"))
	case "findings":
		suite.Name = cmp.Or(entry.Name, folderName(entry.Findings))
		suite.Findings = l.absolute(entry.Findings)
		l.onlyWith(node, "run", "envtest", "timeout", "junit", "shims", "shell", "env", "as", "setup")
		l.onlyWith(node, "chainsaw", "config", "values", "selector")
	case "run":
		suite.Name = cmp.Or(entry.Name, entry.Run)
		suite.Envtest = entry.Envtest
		l.onlyWith(node, "chainsaw", "config", "values", "selector")
		suite.JUnit = l.paths(entry.JUnit, `"junit"`)
		suite.Shims = l.shims(entry.Shims)
		if _, named := node.Key("shell"); named {
			suite.ShellAt = valueAt(node, "shell")
			suite.Shell = l.shell(entry.Shell, suite.ShellAt)
		}
		for i := range suite.Setup {
			suite.Setup[i].Shell = suite.Shell
		}
		if suite.Timeout < 0 {
			l.failf(valueAt(node, "timeout"), `"timeout" must not be negative`)
		}
	}
	return suite, source != ""
}

func (l *loader) checkProfileAndUser(node input.Node, entry suiteEntry, config *Config) {
	if entry.Profile != "" && !slices.Contains(config.Profiles, entry.Profile) {
		l.failf(valueAt(node, "profile"), "there is no profile %q%s", entry.Profile, input.SuggestOrList(entry.Profile, config.Profiles))
	}
	// An empty name, as from an unset variable, must not mean the administrator.
	if _, named := node.Key("as"); named && entry.As == "" {
		l.failf(valueAt(node, "as"), `"as" is empty; name a user, or remove it to run as the administrator`)
	}
	// A suite's profile may define its user, so that is checked when the profile is applied.
	if entry.Profile == "" {
		l.fail(CheckUser(valueAt(node, "as"), entry.As, config.UserNames()))
	}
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
		for _, path := range append(component.Files(), component.Kustomize) {
			paths = append(paths, path.Name)
		}
		if component.Helm != nil {
			paths = append(paths, filepath.Join(component.Helm.Chart.Name, "templates"), filepath.Join(component.Helm.Chart.Name, "crds"))
		}
	}
	return paths
}

func folderName(path string) string {
	path = filepath.Clean(path)
	if path == "." {
		return "tests"
	}
	return path
}

func (l *loader) selector(text string, at input.Position) labels.Requirements {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		l.failf(at, `"selector" is not valid: %v; write it as for kubectl, such as tier=fast`, err)
	}
	return requirements
}
