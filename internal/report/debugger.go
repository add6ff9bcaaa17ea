package report

import "fmt"

// DebuggerSettings says how to attach to a Delve on a local port.
func DebuggerSettings(port int) string {
	return fmt.Sprintf(`
Delve serves on 127.0.0.1:%[1]d, to this user alone.

VS Code: add this to "configurations" in .vscode/launch.json
  {"name": "seatrial", "type": "go", "request": "attach", "mode": "remote", "host": "127.0.0.1", "port": %[1]d}
GoLand: Run > Edit Configurations > + > Go Remote, with the host 127.0.0.1 and the port %[1]d
Terminal: dlv connect 127.0.0.1:%[1]d

`, port)
}
