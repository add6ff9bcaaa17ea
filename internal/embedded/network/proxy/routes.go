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

// Host is a machine whose connections to Services are translated.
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
	if _, foreign := service.Labels["service.kubernetes.io/service-proxy-name"]; err != nil || foreign {
		return routes
	}
	internalLocal := ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal
	externalLocal := service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	for _, port := range service.Spec.Ports {
		add := func(address netip.Addr, number int32, local, masquerade bool) {
			onNode := ""
			if local {
				onNode = host.NodeName
			}
			routes[Frontend{netip.AddrPortFrom(address, uint16(number)), port.Protocol}] = Route{
				Backends:   backends(endpointSlices, port, onNode),
				Affinity:   affinity(service),
				Masquerade: masquerade,
			}
		}
		add(clusterIP, port.Port, internalLocal, false)
		for _, address := range externalAddresses(service) {
			// Every client is inside the cluster, where the external policy does not apply.
			add(address, port.Port, false, false)
		}
		if port.NodePort != 0 && host.NodeName != "" {
			add(host.Address, port.NodePort, externalLocal, !externalLocal)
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
			if state := endpoint.Conditions; ptr.Deref(state.Ready, true) {
				ready = append(ready, netip.AddrPortFrom(address, number))
			} else if ptr.Deref(state.Serving, true) && ptr.Deref(state.Terminating, false) {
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
		if ptr.Deref(candidate.Name, "") == port.Name && ptr.Deref(candidate.Protocol, corev1.ProtocolTCP) == port.Protocol && candidate.Port != nil {
			return uint16(*candidate.Port), true
		}
	}
	return 0, false
}
