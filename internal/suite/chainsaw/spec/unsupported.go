package spec

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/input"
)

// level is a kind of mapping in a test file.
type level int

const (
	inTest level = iota
	inStep
	inOperation
	inAction
)

// unsupportedKeys lists what is valid in Chainsaw but cannot be run here.
func unsupportedKeys(in level) []string {
	return map[level][]string{
		inTest: {
			"cluster", "clusters", "delayBeforeCleanup", "failFast", "forceTerminationGracePeriod",
			"namespaceTemplate", "namespaceTemplateCompiler", "scenarios",
		},
		inStep:      {"cluster", "clusters", "use"},
		inOperation: {"describe", "events", "get", "podLogs", "proxy", "wait"},
		inAction:    {"cluster", "clusters"},
	}[in]
}

// refuseUnsupported reports whether node has a key that cannot be run.
func (l *loader) refuseUnsupported(node input.Node, in level) (refused bool) {
	for _, key := range node.Keys() {
		if name, _ := key.Text(); slices.Contains(unsupportedKeys(in), name) {
			l.fail(unsupported(key.Position(), fmt.Sprintf("%q", name), ""))
			refused = true
		}
	}
	return refused
}

func unsupported(at input.Position, what, remedy string) error {
	if remedy != "" {
		remedy = "; " + remedy
	}
	return input.Errorf(at, "%s is not supported by this version of seatrial%s", what, remedy)
}
