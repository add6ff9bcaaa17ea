package agent

import (
	_ "embed"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/sys/process"
)

//go:embed seatrial_agent.py
var pytestPlugin string

// ForPytest writes the plugin into scratch, and returns the variables that make pytest load it. It is found by its entry
// point: with -p, pytest would fail in a command that sets its own PYTHONPATH.
func ForPytest(scratch string, env []string) (map[string]string, error) {
	const metadata = "seatrial_agent-1.dist-info"
	dir := filepath.Join(scratch, "python")
	if err := os.MkdirAll(filepath.Join(dir, metadata), 0o700); err != nil {
		return nil, err
	}
	for name, text := range map[string]string{
		"seatrial_agent.py":            pytestPlugin,
		metadata + "/METADATA":         "Metadata-Version: 2.1\nName: seatrial-agent\nVersion: 1\n",
		metadata + "/entry_points.txt": "[pytest11]\nseatrial_agent = seatrial_agent\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	if theirs, _ := process.Lookup(env, "PYTHONPATH"); theirs != "" {
		dir = theirs + string(filepath.ListSeparator) + dir
	}
	return map[string]string{"PYTHONPATH": dir}, nil
}
