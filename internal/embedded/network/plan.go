// Package network lays out the embedded cluster's network: routed veth pairs
// from the control plane to each node and from each node to its pods. None of
// it exists outside the cluster's own network namespaces.
package network

import (
	"net/netip"
	"slices"
)

// The cluster's address ranges and fixed addresses.
const (
	ServiceRange   = "10.96.0.0/16"
	APIServiceIP   = "10.96.0.1"
	DNSServiceIP   = "10.96.0.10"
	ControlPlaneIP = "10.99.0.1"
	Domain         = "cluster.local"

	// DNSPodIP and IngressIP are the control plane's too. They let network policies tell
	// DNS and our ingress controller from the API server. No node's range has DNSPodIP.
	DNSPodIP  = "10.244.255.10"
	IngressIP = "10.99.0.3"

	LoadBalancerRange = "10.97.0.0/16"
	nodeRange         = "10.99.0.0/24"
	podsRange         = "10.244.0.0/16"

	// HostName and HostIP lead to the loopback of the user's machine.
	HostName = "host.seatrial.internal"
	HostIP   = "10.99.0.2"
)

// Attachment says which pod has an address. It has only the address once that is free again.
type Attachment struct {
	Address              netip.Addr
	Namespace, Name, UID string
}

// InUse reports whether an address is kept for Services, nodes or pods.
func InUse(address netip.Addr) bool {
	return slices.ContainsFunc([]string{ServiceRange, nodeRange, podsRange}, func(prefix string) bool {
		return netip.MustParsePrefix(prefix).Contains(address)
	})
}

// NodeIP returns the address of the node with an index, counted from 0.
func NodeIP(index int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, 99, 0, byte(11 + index)})
}

// PodRange returns a node's pod addresses. The first of them is the pods' gateway.
func PodRange(index int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 244, byte(index), 0}), 24)
}
