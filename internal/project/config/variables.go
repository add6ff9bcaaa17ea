package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/project/input"
)

var (
	variableUse = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][\w.-]*)(:-([^}]*))?\}`)
	// commandPaths lead to shell commands. Those find the variables in their
	// environment, so that a value is never read as shell code.
	commandPaths = []string{
		".prepare", ".cluster.create", ".cluster.delete", ".components.run", ".components.undo", ".components.host",
		".tests.run", ".tests.setup",
	}
)

// substitute fills in ${NAME} in the values beneath node, which is at path.
func (l *loader) substitute(node input.Node, path string, variables map[string]string) input.Node {
	if slices.Contains(commandPaths, path) {
		return node
	}
	if text, isText := node.Text(); isText && variableUse.MatchString(text) {
		return node.WithText(variableUse.ReplaceAllStringFunc(text, func(use string) string { return l.lookUp(node, use, variables) }))
	}
	if items := node.Items(); len(items) > 0 {
		for i, item := range items {
			items[i] = l.substitute(item, path, variables)
		}
		return node.WithItems(items)
	}
	var changes []input.Change
	for key, value := range node.All() {
		name, _ := key.Text()
		if changed := l.substitute(value, path+"."+name, variables); changed.Node != value.Node {
			changes = append(changes, input.Change{Key: key, Value: changed})
		}
	}
	return node.WithAll(changes)
}

func (l *loader) lookUp(node input.Node, use string, variables map[string]string) string {
	parts := variableUse.FindStringSubmatch(use)
	name, hasDefault := parts[1], parts[2] != ""
	if name == "" {
		return "${"
	}
	value, found := variables[name]
	if !found {
		value, found = os.LookupEnv(name)
	}
	switch {
	case hasDefault && value == "":
		return parts[3]
	case !found && len(l.errs) <= input.MaxMistakes:
		advice := fmt.Sprintf("; export it, pass --var %s=VALUE, or write ${%[1]s:-DEFAULT}", name)
		suggestion := input.Suggest(name, slices.Sorted(maps.Keys(variables)))
		l.failf(node.Position(), "the variable %s is not set%s", name, cmp.Or(suggestion, advice))
	}
	return value
}

// projectVariables returns the variables of "varFiles" and of the command line.
// The command line wins over the environment, and the environment over the files.
func (l *loader) projectVariables(document input.Node, given map[string]string) map[string]string {
	variables := map[string]string{}
	files, _ := document.Get("varFiles")
	for _, file := range l.paths(l.substitute(files, "", given), `"varFiles"`) {
		found, err := ReadVariables(file)
		l.fail(err)
		maps.Copy(variables, found)
	}
	for name := range variables {
		if value, exported := os.LookupEnv(name); exported {
			variables[name] = value
		}
	}
	maps.Copy(variables, given)
	return variables
}
