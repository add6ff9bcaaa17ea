package network

import (
	"net/netip"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// maxNodes is the most nodes that seatrial.yaml allows.
const maxNodes = 32

func TestTheRangesDoNotOverlap(t *testing.T) {
	ranges := []string{ServiceRange, LoadBalancerRange, nodeRange, podsRange}
	for i, a := range ranges {
		for _, b := range ranges[:i] {
			if netip.MustParsePrefix(a).Overlaps(netip.MustParsePrefix(b)) {
				t.Errorf("%s overlaps %s", a, b)
			}
		}
	}
}

func TestEachNodeHasAddressesOfItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pair := rapid.SliceOfNDistinct(rapid.IntRange(0, maxNodes-1), 2, 2, rapid.ID).Draw(t, "nodes")
		address, pods := NodeIP(pair[0]), PodRange(pair[0])
		if address == NodeIP(pair[1]) || pods.Overlaps(PodRange(pair[1])) {
			t.Fatalf("the nodes %v share addresses", pair)
		}
		if !netip.MustParsePrefix(nodeRange).Contains(address) || slices.Contains([]string{ControlPlaneIP, HostIP}, address.String()) {
			t.Fatalf("node %d has the address %s", pair[0], address)
		}
		if all := netip.MustParsePrefix(podsRange); !all.Contains(pods.Addr()) || pods.Bits() < all.Bits() {
			t.Fatalf("%s is not within %s", pods, all)
		}
	})
}

func TestInUse(t *testing.T) {
	for address, want := range map[string]bool{
		APIServiceIP: true, DNSServiceIP: true, ControlPlaneIP: true, HostIP: true, "10.244.3.9": true,
		"10.97.0.1": false, "10.99.1.1": false, "192.0.2.1": false,
	} {
		if got := InUse(netip.MustParseAddr(address)); got != want {
			t.Errorf("InUse(%s) = %t, want %t", address, got, want)
		}
	}
}
