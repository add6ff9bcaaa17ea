package proxy

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
)

var portNames = []string{"rest-api", "nsx-rpc-fwd-proxy"}

// choose returns the endpoints of the best of the labelled Services, whatever
// their order: one that can be reached, and of those the oldest, so that a
// newcomer does not draw the guests away from a proxy that works.
func choose(services []corev1.Service) v1alpha1.ProxyEndpoints {
	proxies := slices.DeleteFunc(slices.Clone(services), func(service corev1.Service) bool {
		return service.Spec.Type != corev1.ServiceTypeLoadBalancer
	})
	if len(proxies) == 0 {
		return v1alpha1.ProxyEndpoints{}
	}
	return endpointsOf(slices.MinFunc(proxies, func(a, b corev1.Service) int {
		return cmp.Or(
			cmp.Compare(rank(a), rank(b)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name))
	}))
}

func rank(service corev1.Service) int {
	if endpoints := endpointsOf(service); len(endpoints.Addresses) > 0 && len(endpoints.Ports) > 0 {
		return 0
	}
	return 1
}

// endpointsOf sorts what it returns, so that reordering a Service's lists causes no write.
func endpointsOf(service corev1.Service) v1alpha1.ProxyEndpoints {
	var endpoints v1alpha1.ProxyEndpoints
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if ingress.IP != "" || ingress.Hostname != "" {
			endpoints.Addresses = append(endpoints.Addresses, v1alpha1.ProxyAddress{IP: ingress.IP, Hostname: ingress.Hostname})
		}
	}
	slices.SortFunc(endpoints.Addresses, func(a, b v1alpha1.ProxyAddress) int {
		return cmp.Or(cmp.Compare(a.IP, b.IP), cmp.Compare(a.Hostname, b.Hostname))
	})
	for _, name := range portNames {
		for _, port := range service.Spec.Ports {
			if port.Name == name && port.Protocol == corev1.ProtocolTCP {
				endpoints.Ports = append(endpoints.Ports, v1alpha1.ProxyPort{Name: name, Port: port.Port, Protocol: string(port.Protocol)})
			}
		}
	}
	return endpoints
}
