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
			Variables input.Node `json:"env"`
			As        input.Node `json:"as"`
			Config    input.Node `json:"config"`
			Profile   input.Node `json:"profile"`
		}
		if !l.decode(node, "a suite", &entry) || l.refuse(node, "as", "config", "profile") {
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
			l.onlyWith(node, "run", "timeout")
		case "run":
			suite.Name = cmp.Or(suite.Name, suite.Run)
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

func folderName(path string) string {
	if path = filepath.Clean(path); path != "." {
		return path
	}
	return "tests"
}
