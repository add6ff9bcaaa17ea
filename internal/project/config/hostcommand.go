package config

import "github.com/seatrial/seatrial/internal/project/input"

// HostCommand runs on this machine in the place of a component's Deployment.
type HostCommand struct {
	Command
	// InsteadOf names the Deployment, if the component has several.
	InsteadOf string
}

func (l *loader) hostCommand(component input.Node) *HostCommand {
	node, _ := component.Get("host")
	if node.IsNull() {
		return nil
	}
	var entry hostEntry
	if !node.IsMapping() {
		entry.Run = l.optionalText(node, `"host"`)
	} else if !l.decode(node, `"host"`, &entry) {
		return nil
	}
	if entry.Run == "" {
		l.failf(node.Position(), `"host" needs a command, as in "host: go run ./cmd"`)
	}
	for _, key := range []string{"run", "patch", "builtin"} {
		if has(component, key) {
			l.failf(node.Position(), `"host" does not go with %q; give the command a component of its own`, key)
		}
	}
	return &HostCommand{Command: Command{Script: entry.Run, At: node.Position()}, InsteadOf: entry.InsteadOf}
}
