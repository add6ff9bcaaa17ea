package config

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/project/input"
)

// The programs that seatrial can stand in for.
const (
	KindShim   = "kind"
	DockerShim = "docker"
)

// Shims lists the values of "shims" and --shims.
var Shims = []string{KindShim, DockerShim}

// CheckShim fails for a name that is not among Shims.
func CheckShim(at input.Position, name string) error {
	if slices.Contains(Shims, name) {
		return nil
	}
	return input.Errorf(at, "there is no shim %q%s", name, input.SuggestOrList(name, Shims))
}

func (l *loader) shims(node input.Node) []string {
	var names []string
	for _, item := range l.texts(node, `"shims"`) {
		l.fail(CheckShim(item.at, item.value))
		names = append(names, item.value)
	}
	return names
}

// CheckForeignFlag fails for an API server flag of another tool's configuration that the embedded cluster cannot take.
func CheckForeignFlag(name string) error {
	switch {
	case slices.Contains(reservedFlags, name):
		return fmt.Errorf("the embedded cluster relies on its own --%s", name)
	case namesFile(name):
		return fmt.Errorf(`--%s names a file on the node; set it under "apiServerFlags" in %s`, name, FileName)
	}
	return nil
}
