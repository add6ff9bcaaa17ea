package config

import (
	"path/filepath"
	"strings"

	"github.com/moby/patternmatcher"

	"github.com/seatrial/seatrial/internal/project/input"
)

func (l *loader) prepare(node input.Node) []Command {
	var commands []Command
	for _, item := range itemsOrSelf(node) {
		if !item.IsMapping() {
			commands = append(commands, l.commands(item, `"prepare"`)...)
			continue
		}
		var entry prepareEntry
		if !l.decode(item, `a command of "prepare"`, &entry) {
			continue
		}
		if entry.Run == "" {
			l.failf(item.Position(), `this entry needs "run"; if it is a command with a colon in it, put it in quotes`)
		}
		command := Command{Script: entry.Run, At: valueAt(item, "run")}
		for _, pattern := range l.texts(entry.Inputs, `"inputs"`) {
			_, err := patternmatcher.New([]string{pattern.value})
			if err != nil || filepath.IsAbs(strings.TrimPrefix(pattern.value, "!")) {
				l.failf(pattern.at, `%q is not a path from the project's folder, or a pattern such as "api/**/*.go"`, pattern.value)
			}
			command.Inputs = append(command.Inputs, pattern.value)
		}
		commands = append(commands, command)
	}
	return commands
}
