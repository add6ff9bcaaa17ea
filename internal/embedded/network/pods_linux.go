package network

import (
	"fmt"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Pods connects the pods of one node.
type Pods struct {
	addresses *addressPool
}

// NewPods makes this namespace the router for the pods in a range.
func NewPods(addresses netip.Prefix) (*Pods, error) {
	// Otherwise a packet for a pod that is gone would loop through the control plane.
	if err := netlink.RouteAdd(&netlink.Route{Dst: ipNet(addresses), Type: unix.RTN_UNREACHABLE}); err != nil {
		return nil, fmt.Errorf("routing pod addresses: %w", err)
	}
	if err := enableForwarding(); err != nil {
		return nil, err
	}
	return &Pods{addresses: newAddressPool(addresses)}, nil
}

// Connect gives a pod's network namespace an address and a link to the node.
func (p *Pods) Connect(namespace *os.File) (netip.Addr, error) {
	address, err := p.addresses.allocate()
	if err != nil {
		return address, err
	}
	link := p.link(address)
	link.Namespace = namespace
	if err := link.Create(); err != nil {
		_ = p.Disconnect(address)
		return netip.Addr{}, err
	}
	return address, nil
}

// Disconnect undoes Connect. It frees the address even if the link cannot be deleted.
func (p *Pods) Disconnect(address netip.Addr) error {
	defer p.addresses.release(address)
	return p.link(address).Delete()
}

func (p *Pods) link(address netip.Addr) Link {
	return Link{Name: fmt.Sprintf("pod%d", address.As4()[3]), Gateway: p.addresses.gateway(), Address: address}
}
