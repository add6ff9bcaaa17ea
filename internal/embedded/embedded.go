// Package embedded is the entry point of seatrial's child processes, which are this
// binary executed again under another name: the processes of an embedded cluster,
// and the daemons. The packages beneath it are the only ones that link Kubernetes'
// server code.
package embedded

import (
	"context"
	"fmt"
	"os"

	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/embedded/certmanager"
	"github.com/seatrial/seatrial/internal/embedded/idle"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// Main runs the child process with the given name and returns its exit status. An
// error is sent to the parent, and written to standard error, which is the log.
func Main(name string) int {
	if name == reexec.HostLauncher {
		return launchOnHost()
	}
	// Its timer is also the sign of life by which a command tells an idle node from one that is frozen.
	go idle.Throttle()
	if err := runAndReport(name); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		return 1
	}
	return 0
}

func runAndReport(name string) error {
	parent, err := reexec.Parent()
	if err != nil {
		return err
	}
	if err := run(name, parent); err != nil {
		parent.Fail(err)
		return err
	}
	return nil
}

func run(name string, parent *reexec.Link) error {
	switch name {
	case reexec.CertManager:
		return runCertManager(parent)
	case reexec.CertManagerDaemon:
		return runDaemon(parent, daemon.CertManager, serveCertManager)
	case reexec.Forwarder:
		return runDaemon(parent, daemon.Forwarder, serveForwards)
	case reexec.HostCommands:
		return runDaemon(parent, daemon.HostCommands, serveHostCommands)
	}
	if main, known := clusterProcesses[name]; known {
		return main(parent)
	}
	return fmt.Errorf("unknown child process %q", name)
}

// runCertManager runs cert-manager as a child of the supervisor, and exits with it.
func runCertManager(parent *reexec.Link) error {
	var kubeconfig []byte
	if err := parent.Receive(&kubeconfig); err != nil {
		return err
	}
	client, err := kube.New(kubeconfig)
	if err != nil {
		return err
	}
	go func() {
		_ = parent.Receive(nil)
		os.Exit(0)
	}()
	return certmanager.Run(context.Background(), client, func() { _ = parent.Send(nil) })
}
