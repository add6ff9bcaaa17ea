// Package early acts for etcd and kube-apiserver before Kubernetes' packages are initialised, which takes
// a tenth of a second. Go initialises a package after those that it imports, so this one imports little.
package early

import (
	"os"
	"path/filepath"
)

// The names under which this binary is one of envtest's servers.
const (
	Etcd      = "etcd"
	APIServer = "kube-apiserver"
)

// HelpSuffix makes, of a server's path, that of the file with its saved answer to --help.
const HelpSuffix = ".help"

var parent = os.Getppid()

// Parent returns the id that this process's parent had at the start.
func Parent() int { return parent }

// ServerName returns the name that this process was called by, and whether that is a server's.
func ServerName() (string, bool) {
	if len(os.Args) == 0 {
		return "", false
	}
	name := filepath.Base(os.Args[0])
	return name, name == Etcd || name == APIServer
}

// envtest asks both servers for their help at every start.
func init() {
	if _, isServer := ServerName(); !isServer || len(os.Args) != 2 || os.Args[1] != "--help" {
		return
	}
	help, err := os.ReadFile(os.Args[0] + HelpSuffix)
	if err != nil {
		return
	}
	_, _ = os.Stdout.Write(help)
	os.Exit(0)
}
