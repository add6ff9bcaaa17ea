// Package embedded is what the binary becomes when it executes itself again. The
// packages beneath it are the only ones that link Kubernetes' server code.
package embedded

import (
	"context"
	"fmt"
	"os"

	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/embedded/certmanager"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// Main plays a role and returns the exit status. A failure goes to the parent,
// and to standard error, which is the cluster's log.
func Main(name string) int {
	go restWhenIdle()
	parent, err := reexec.Parent()
	if err == nil {
		if err = play(name, parent); err != nil {
			parent.Fail(err)
		}
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		return 1
	}
	return 0
}

func play(name string, parent *reexec.Link) error {
	switch name {
	case reexec.CertManager:
		return runCertManager(parent)
	case reexec.CertManagerDaemon:
		return runSidecar(parent, daemon.CertManager, certManagerBeside)
	case reexec.Forwarder:
		return runSidecar(parent, daemon.Forwarder, forward)
	}
	if main, known := clusterRoles[name]; known {
		return main(parent)
	}
	return fmt.Errorf("unknown role %q", name)
}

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
