package network

import (
	"fmt"
	"net/netip"
	"os"
	"sync"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Pods connects the pods of one node.
type Pods struct {
	addresses netip.Prefix

	mu   sync.Mutex
	used map[netip.Addr]bool
	last netip.Addr
}

// NewPods makes this namespace the router for the pods in a range.
func NewPods(addresses netip.Prefix) (*Pods, error) {
	// Otherwise a packet for a pod that is gone would loop through the control plane.
	if err := netlink.RouteAdd(&netlink.Route{Dst: ipNet(addresses), Type: unix.RTN_UNREACHABLE}); err != nil {
		return nil, fmt.Errorf("routing pod addresses: %w", err)
	}
	return &Pods{addresses: addresses, used: map[netip.Addr]bool{}}, Forward()
}

// Connect gives a pod's network namespace an address and a way to the node.
func (p *Pods) Connect(namespace *os.File) (netip.Addr, error) {
	address, err := p.allocate()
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

// Disconnect undoes Connect.
func (p *Pods) Disconnect(address netip.Addr) error {
	err := p.link(address).Delete()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.used, address)
	return err
}

func (p *Pods) link(address netip.Addr) Link {
	return Link{Name: fmt.Sprintf("pod%d", address.As4()[3]), Gateway: p.addresses.Addr().Next(), Address: address}
}

// allocate goes round the range, so that an address rests before it is reused.
func (p *Pods) allocate() (netip.Addr, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := p.addresses.Addr().Next().Next()
	for range 1 << (32 - p.addresses.Bits()) {
		// The range's last address is its broadcast address.
		if p.last = p.last.Next(); !p.addresses.Contains(p.last.Next()) {
			p.last = first
		}
		if !p.used[p.last] {
			p.used[p.last] = true
			return p.last, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("no pod address is left in %s", p.addresses)
}
