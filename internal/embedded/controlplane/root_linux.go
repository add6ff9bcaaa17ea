package controlplane

import (
	"fmt"

	"github.com/seatrial/seatrial/internal/embedded/cri/seccomp"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// enterRoot switches to the control plane's own root filesystem and user. It returns
// the environment in which this binary can still be executed.
func (c *cluster) enterRoot() ([]string, error) {
	// Only the user's own id can reach the shared paths, so they are taken first.
	root, err := noderoot.StageControlPlane(c.Shared)
	if err != nil {
		// Some machines let the namespace be made, and refuse its first mount.
		return nil, userns.ExplainRefusal(err)
	}
	if err := c.becomeRoot(); err != nil {
		return nil, fmt.Errorf("becoming root of the cluster's user namespace: %w", err)
	}
	return root.Env, root.Enter("control-plane", network.ControlPlaneIP)
}

func (c *cluster) becomeRoot() error {
	if c.SingleID {
		return seccomp.IgnoreChown()
	}
	return userns.BecomeRoot()
}
