// Package proxy does kube-proxy's work with nftables. kube-proxy itself needs
// the nft or iptables program, which the machine may lack.
package proxy

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
)

// proxyNameLabel marks a Service that another proxy implements.
const proxyNameLabel = "service.kubernetes.io/service-proxy-name"

// Host is a node or the control plane. Each translates its own connections to Services.
type Host struct {
	NodeName string // empty for the control plane
	Address  netip.Addr
	Pods     netip.Prefix
}

// Frontend is an address that clients connect to.
type Frontend struct {
	Address  netip.AddrPort
	Protocol corev1.Protocol
}

// Route says where a frontend's connections go. With no backend they are refused.
type Route struct {
	Backends []netip.AddrPort
	// Affinity is how long a client keeps to its backend; zero for not at all.
	Affinity time.Duration
	// Masquerade hides the client, so that replies come back through this host.
	Masquerade bool
}

func (r Route) equal(other Route) bool {
	return r.Affinity == other.Affinity && r.Masquerade == other.Masquerade && slices.Equal(r.Backends, other.Backends)
}

// routesFor returns the routes that a host needs for one Service.
func routesFor(host Host, service *corev1.Service, endpointSlices []*discoveryv1.EndpointSlice) map[Frontend]Route {
	routes := map[Frontend]Route{}
	clusterIP, err := netip.ParseAddr(service.Spec.ClusterIP)
	if err != nil {
		return routes // The Service is headless, or an ExternalName.
	}
	if _, hasOwnProxy := service.Labels[proxyNameLabel]; hasOwnProxy {
		return routes
	}
	internalLocal := ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal
	externalLocal := service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	for _, port := range service.Spec.Ports {
		frontend := func(address netip.Addr, number int32) Frontend {
			return Frontend{Address: netip.AddrPortFrom(address, uint16(number)), Protocol: port.Protocol}
		}
		anyNode := Route{Backends: backends(endpointSlices, port, ""), Affinity: affinity(service)}
		thisNode := Route{Backends: backends(endpointSlices, port, host.NodeName), Affinity: anyNode.Affinity}

		internal := anyNode
		if internalLocal {
			internal = thisNode
		}
		routes[frontend(clusterIP, port.Port)] = internal

		// Every client is inside the cluster, where the external policy does not apply to these.
		for _, address := range externalAddresses(service) {
			routes[frontend(address, port.Port)] = anyNode
		}

		if port.NodePort != 0 && host.NodeName != "" {
			external := thisNode
			if !externalLocal {
				external = anyNode
				external.Masquerade = true
			}
			routes[frontend(host.Address, port.NodePort)] = external
		}
	}
	return routes
}

func affinity(service *corev1.Service) time.Duration {
	config := service.Spec.SessionAffinityConfig
	if service.Spec.SessionAffinity != corev1.ServiceAffinityClientIP || config == nil || config.ClientIP == nil {
		return 0
	}
	return time.Duration(ptr.Deref(config.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)) * time.Second
}

func externalAddresses(service *corev1.Service) []netip.Addr {
	texts := slices.Clone(service.Spec.ExternalIPs)
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		texts = append(texts, ingress.IP)
	}
	var addresses []netip.Addr
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// backends returns a port's ready endpoints or, when there is none, those that
// still serve while they terminate. A node name limits them to that node.
func backends(endpointSlices []*discoveryv1.EndpointSlice, port corev1.ServicePort, onNode string) []netip.AddrPort {
	var ready, terminating []netip.AddrPort
	for _, slice := range endpointSlices {
		number, found := targetPort(slice, port)
		if !found || slice.AddressType != discoveryv1.AddressTypeIPv4 {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			// Validation demands an address, and only the first has a meaning.
			address, err := netip.ParseAddr(endpoint.Addresses[0])
			if err != nil || (onNode != "" && ptr.Deref(endpoint.NodeName, "") != onNode) {
				continue
			}
			switch state := endpoint.Conditions; {
			case ptr.Deref(state.Ready, true):
				ready = append(ready, netip.AddrPortFrom(address, number))
			case ptr.Deref(state.Serving, true) && ptr.Deref(state.Terminating, false):
				terminating = append(terminating, netip.AddrPortFrom(address, number))
			}
		}
	}
	if len(ready) == 0 {
		ready = terminating
	}
	slices.SortFunc(ready, netip.AddrPort.Compare)
	return slices.Compact(ready)
}

func targetPort(slice *discoveryv1.EndpointSlice, port corev1.ServicePort) (uint16, bool) {
	for _, candidate := range slice.Ports {
		name, protocol := ptr.Deref(candidate.Name, ""), ptr.Deref(candidate.Protocol, corev1.ProtocolTCP)
		if name == port.Name && protocol == port.Protocol && candidate.Port != nil {
			return uint16(*candidate.Port), true
		}
	}
	return 0, false
}
