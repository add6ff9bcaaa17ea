package proxy

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"pgregory.net/rapid"
)

var node1 = Host{NodeName: "node-1", Address: netip.MustParseAddr("10.99.0.11")}

var (
	ready       = discoveryv1.EndpointConditions{}
	unready     = discoveryv1.EndpointConditions{Ready: new(false), Serving: new(false)}
	terminating = discoveryv1.EndpointConditions{Ready: new(false), Serving: new(true), Terminating: new(true)}
	stopped     = discoveryv1.EndpointConditions{Ready: new(false), Serving: new(false), Terminating: new(true)}
)

func endpoint(address, node string, conditions discoveryv1.EndpointConditions) discoveryv1.Endpoint {
	return discoveryv1.Endpoint{Addresses: []string{address}, NodeName: &node, Conditions: conditions}
}

func sliceOf(endpoints ...discoveryv1.Endpoint) *discoveryv1.EndpointSlice {
	return &discoveryv1.EndpointSlice{
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   endpoints,
		Ports: []discoveryv1.EndpointPort{
			{Name: new("http"), Port: new(int32(8080))},
			{Name: new("dns"), Port: new(int32(5353)), Protocol: new(corev1.ProtocolUDP)},
		},
	}
}

var httpPort = corev1.ServicePort{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80}

// describe returns one sorted line for each route.
func describe(routes map[Frontend]Route) []string {
	var lines []string
	for frontend, route := range routes {
		line := fmt.Sprint(frontend.Address, "/", frontend.Protocol, " ", route.Backends)
		if route.Masquerade {
			line += " masquerade"
		}
		if route.Affinity > 0 {
			line += " for " + route.Affinity.String()
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func TestRoutesOfAService(t *testing.T) {
	const (
		both      = " [10.244.0.2:8080 10.244.1.2:8080]"
		local     = " [10.244.0.2:8080]"
		clusterIP = "10.96.0.20:80/TCP"
		nodePort  = "10.99.0.11:30080/TCP"
	)
	withNodePort := func(s *corev1.Service) { s.Spec.Ports[0].NodePort = 30080 }
	for name, c := range map[string]struct {
		host   Host
		change func(*corev1.Service)
		want   []string
	}{
		"cluster IP":    {node1, func(*corev1.Service) {}, []string{clusterIP + both}},
		"headless":      {node1, func(s *corev1.Service) { s.Spec.ClusterIP = corev1.ClusterIPNone }, nil},
		"another proxy": {node1, func(s *corev1.Service) { s.Labels = map[string]string{proxyNameLabel: ""} }, nil},
		"ports are matched by name and protocol": {
			node1,
			func(s *corev1.Service) {
				s.Spec.Ports = []corev1.ServicePort{
					{Name: "dns", Protocol: corev1.ProtocolUDP, Port: 53},
					{Name: "dns", Protocol: corev1.ProtocolTCP, Port: 53},
					{Name: "other", Protocol: corev1.ProtocolTCP, Port: 8080},
				}
			},
			[]string{"10.96.0.20:53/TCP []", "10.96.0.20:53/UDP [10.244.0.2:5353 10.244.1.2:5353]", "10.96.0.20:8080/TCP []"},
		},
		"node port":                      {node1, withNodePort, []string{clusterIP + both, nodePort + both + " masquerade"}},
		"node port on the control plane": {Host{}, withNodePort, []string{clusterIP + both}},
		"local internal policy": {
			node1,
			func(s *corev1.Service) {
				withNodePort(s)
				s.Spec.InternalTrafficPolicy = new(corev1.ServiceInternalTrafficPolicyLocal)
			},
			[]string{clusterIP + local, nodePort + both + " masquerade"},
		},
		"local internal policy on the control plane": {
			Host{},
			func(s *corev1.Service) { s.Spec.InternalTrafficPolicy = new(corev1.ServiceInternalTrafficPolicyLocal) },
			[]string{clusterIP + both},
		},
		"local external policy": {
			node1,
			func(s *corev1.Service) {
				withNodePort(s)
				s.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
				s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "10.97.0.1"}}
			},
			[]string{clusterIP + both, "10.97.0.1:80/TCP" + both, nodePort + local},
		},
		"only IPv4 external addresses": {
			node1,
			func(s *corev1.Service) {
				s.Spec.ExternalIPs = []string{"192.0.2.1", "2001:db8::1"}
				s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: "lb.invalid"}}
			},
			[]string{clusterIP + both, "192.0.2.1:80/TCP" + both},
		},
		"session affinity": {
			node1,
			func(s *corev1.Service) {
				s.Spec.SessionAffinity = corev1.ServiceAffinityClientIP
				timeout := &corev1.ClientIPConfig{TimeoutSeconds: new(int32(90))}
				s.Spec.SessionAffinityConfig = &corev1.SessionAffinityConfig{ClientIP: timeout}
			},
			[]string{clusterIP + both + " for 1m30s"},
		},
	} {
		service := &corev1.Service{Spec: corev1.ServiceSpec{ClusterIP: "10.96.0.20", Ports: []corev1.ServicePort{httpPort}}}
		c.change(service)
		slice := sliceOf(endpoint("10.244.1.2", "node-2", ready), endpoint("10.244.0.2", "node-1", ready))
		if got := describe(routesFor(c.host, service, []*discoveryv1.EndpointSlice{slice})); !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestTerminatingEndpointsServeOnlyWhenNoneIsReady(t *testing.T) {
	endpoints := []*discoveryv1.EndpointSlice{sliceOf(
		endpoint("10.244.0.2", "node-1", ready), endpoint("10.244.0.3", "node-1", terminating), endpoint("10.244.0.4", "node-1", unready),
		endpoint("10.244.1.2", "node-2", terminating), endpoint("10.244.1.3", "node-2", stopped),
		endpoint("10.244.2.2", "node-3", unready),
	)}
	for node, want := range map[string]string{"": "[10.244.0.2:8080]", "node-2": "[10.244.1.2:8080]", "node-3": "[]"} {
		if got := fmt.Sprint(backends(endpoints, httpPort, node)); got != want {
			t.Errorf("on %q: got %s, want %s", node, got, want)
		}
	}
}

// A route that changed with the order of the slices would be programmed again for nothing.
func TestBackendsIgnoreOrderDuplicatesAndIPv6(t *testing.T) {
	a, b, c := endpoint("10.244.0.2", "", ready), endpoint("10.244.0.10", "", ready), endpoint("10.244.1.2", "", ready)
	ipv6 := sliceOf(endpoint("2001:db8::1", "", ready))
	ipv6.AddressType = discoveryv1.AddressTypeIPv6
	all := []*discoveryv1.EndpointSlice{sliceOf(c, a), sliceOf(b), sliceOf(a), sliceOf(), ipv6}
	rapid.Check(t, func(t *rapid.T) {
		got := fmt.Sprint(backends(rapid.Permutation(all).Draw(t, "slices"), httpPort, ""))
		if want := "[10.244.0.2:8080 10.244.0.10:8080 10.244.1.2:8080]"; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
