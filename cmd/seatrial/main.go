// Command seatrial takes a Kubernetes operator from source to a tested, running system.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/cli"
	"github.com/seatrial/seatrial/internal/embedded"
	"github.com/seatrial/seatrial/internal/embedded/standalone"
	"github.com/seatrial/seatrial/internal/embedded/upstream/versionstamp"
	"github.com/seatrial/seatrial/internal/envtest/early"
	"github.com/seatrial/seatrial/internal/sys/reexec"
	"github.com/seatrial/seatrial/internal/version"
)

func main() { os.Exit(run()) }

func run() int {
	if err := versionstamp.Set(version.Kubernetes()); err != nil {
		fmt.Fprintln(os.Stderr, "warning:", err)
	}
	if name, isChild := reexec.ChildName(); isChild {
		return embedded.Main(name)
	}
	if name, isServer := early.ServerName(); isServer {
		return standalone.Main(name)
	}
	if filepath.Base(os.Args[0]) == cli.KubectlName {
		return cli.Kubectl()
	}
	if cli.IsShim(os.Args[0]) {
		return cli.Shim()
	}
	return cli.Main(os.Args[1:])
}
