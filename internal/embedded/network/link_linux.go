package network

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/namespace"
)

// Link is a veth pair from this network namespace down to another, in which it
// is eth0 and carries the default route.
type Link struct {
	Name      string // of this end
	Namespace *os.File
	Gateway   netip.Addr // this end
	Address   netip.Addr // the other end
	// Subnet is a range that is reached through the other end, if valid.
	Subnet netip.Prefix
}

// Create makes the pair, with its addresses and routes.
func (l Link) Create() error {
	pair := &netlink.Veth{LinkAttrs: netlink.NewLinkAttrs(), PeerName: "eth0", PeerNamespace: netlink.NsFd(l.Namespace.Fd())}
	pair.Name = l.Name
	if err := netlink.LinkAdd(pair); err != nil {
		return fmt.Errorf("creating a veth pair (is the kernel's veth module available?): %w", err)
	}
	if err := configureEnd(l.Name, l.Gateway, l.Address, l.Subnet); err != nil {
		return err
	}
	return namespace.Within([]*os.File{l.Namespace}, func() error {
		if _, err := bringUp("lo"); err != nil {
			return err
		}
		return configureEnd("eth0", l.Address, l.Gateway, netip.PrefixFrom(netip.IPv4Unspecified(), 0))
	})
}

// Delete removes the pair.
func (l Link) Delete() error {
	link, err := netlink.LinkByName(l.Name)
	if err != nil {
		return err
	}
	return netlink.LinkDel(link)
}

func configureEnd(name string, own, peer netip.Addr, subnet netip.Prefix) error {
	link, err := bringUp(name)
	if err != nil {
		return err
	}
	if err := netlink.AddrAdd(link, &netlink.Addr{IPNet: singleAddress(own)}); err != nil {
		return fmt.Errorf("giving %s the address %s: %w", name, own, err)
	}
	routes := []netlink.Route{{Dst: singleAddress(peer), Scope: netlink.SCOPE_LINK}}
	if subnet.IsValid() {
		routes = append(routes, netlink.Route{Dst: ipNet(subnet), Gw: peer.AsSlice()})
	}
	for _, route := range routes {
		route.LinkIndex = link.Attrs().Index
		if err := netlink.RouteAdd(&route); err != nil {
			return fmt.Errorf("routing %s through %s: %w", route.Dst, name, err)
		}
	}
	return nil
}

func bringUp(name string) (netlink.Link, error) {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return nil, fmt.Errorf("bringing %s up: %w", name, err)
	}
	if err := netlink.LinkSetUp(link); err != nil {
		return nil, fmt.Errorf("bringing %s up: %w", name, err)
	}
	return link, nil
}

// SetUpControlPlane makes this namespace the router between the nodes.
func SetUpControlPlane() error {
	loopback, err := bringUp("lo")
	if err != nil {
		return err
	}
	own := netip.MustParseAddr(ControlPlaneIP)
	for _, address := range []netip.Addr{own, netip.MustParseAddr(DNSPodIP), netip.MustParseAddr(IngressIP)} {
		if err := netlink.AddrAdd(loopback, &netlink.Addr{IPNet: singleAddress(address)}); err != nil {
			return fmt.Errorf("adding the control plane's address %s: %w", address, err)
		}
	}
	// A connection needs some route before its Service address is translated.
	route := netlink.Route{LinkIndex: loopback.Attrs().Index, Dst: ipNet(netip.MustParsePrefix(ServiceRange)), Src: own.AsSlice()}
	if err := netlink.RouteAdd(&route); err != nil {
		return fmt.Errorf("routing Service addresses: %w", err)
	}
	// What is meant for the cluster must never leave it for the user's network.
	for _, prefix := range []string{LoadBalancerRange, nodeRange, podsRange} {
		if err := netlink.RouteAdd(&netlink.Route{Dst: ipNet(netip.MustParsePrefix(prefix)), Type: unix.RTN_UNREACHABLE}); err != nil {
			return fmt.Errorf("routing %s: %w", prefix, err)
		}
	}
	return enableForwarding()
}

// enableForwarding makes this namespace pass on packets between its links.
func enableForwarding() error {
	return SetSysctls(map[string]string{"net.ipv4.ip_forward": "1"})
}

// SetSysctls sets kernel parameters in the calling thread's namespaces.
func SetSysctls(values map[string]string) error {
	for name, value := range values {
		if err := os.WriteFile("/proc/sys/"+strings.ReplaceAll(name, ".", "/"), []byte(value), 0); err != nil {
			return fmt.Errorf("setting sysctl %s: %w", name, err)
		}
	}
	return nil
}

func singleAddress(address netip.Addr) *net.IPNet {
	return ipNet(netip.PrefixFrom(address, address.BitLen()))
}

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
}
