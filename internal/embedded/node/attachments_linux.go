package node

import (
	"sync"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// announcer returns a function that tells the control plane who has an address, and waits for its answer.
func announcer(controlPlane *reexec.Link) func(network.Attachment) error {
	var mu sync.Mutex
	return func(attachment network.Attachment) error {
		mu.Lock()
		defer mu.Unlock()
		if err := controlPlane.Send(attachment); err != nil {
			return err
		}
		return controlPlane.Receive(nil)
	}
}
