package network

import (
	"fmt"
	"net/netip"
	"sync"
)

// addressPool hands out the pod addresses of one node.
type addressPool struct {
	prefix netip.Prefix

	mu   sync.Mutex
	used map[netip.Addr]bool
	last netip.Addr
}

func newAddressPool(prefix netip.Prefix) *addressPool {
	return &addressPool{prefix: prefix, used: map[netip.Addr]bool{}}
}

// gateway returns the node's own address in the range.
func (p *addressPool) gateway() netip.Addr { return p.prefix.Addr().Next() }

// allocate goes round the range, so that a freed address is reused as late as possible.
func (p *addressPool) allocate() (netip.Addr, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for range 1 << (32 - p.prefix.Bits()) {
		p.last = p.last.Next()
		// The range's last address is its broadcast address.
		if !p.prefix.Contains(p.last.Next()) {
			p.last = p.gateway().Next()
		}
		if !p.used[p.last] {
			p.used[p.last] = true
			return p.last, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("no pod address is left in %s", p.prefix)
}

func (p *addressPool) release(address netip.Addr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.used, address)
}
