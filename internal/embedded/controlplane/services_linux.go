package controlplane

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/bootstrap"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/network/catalog"
	"github.com/seatrial/seatrial/internal/embedded/network/dns"
	"github.com/seatrial/seatrial/internal/embedded/network/egress"
	"github.com/seatrial/seatrial/internal/embedded/network/proxy"
	"github.com/seatrial/seatrial/internal/project/config"
)

// startServices makes Services reachable from the API server and from each
// node, by address and by name.
func (c *cluster) startServices(ctx context.Context, nodes []*nodeProcess) error {
	if err := c.publishDNS(ctx); err != nil {
		return fmt.Errorf("creating the DNS Service: %w", err)
	}
	if err := c.startPolicies(ctx, nodes); err != nil {
		return err
	}
	services, err := catalog.Start(ctx, c.client.Typed)
	if err != nil {
		return err
	}
	hosts := map[proxy.Host]*os.File{{Address: netip.MustParseAddr(network.ControlPlaneIP)}: nil}
	for _, n := range nodes {
		hosts[proxy.Host{NodeName: n.Name, Address: n.Address, Pods: n.Pods}] = n.network
	}
	for host, namespace := range hosts {
		hostProxy, err := proxy.New(host, namespace)
		if err != nil {
			return err
		}
		if err := hostProxy.Start(ctx, services); err != nil {
			return err
		}
	}
	upstream := egress.Resolver
	if c.Cluster.NoEgress {
		upstream = ""
	}
	currentHosts := func() config.Hosts { return c.hosts(ctx) }
	failed := func(err error) { c.fail(fmt.Errorf("DNS stopped: %w", err)) }
	// The first is the Service's endpoint, and the second is the nodes' own resolver.
	for _, address := range []string{network.DNSPodIP, network.ControlPlaneIP} {
		if err := dns.Serve(address+":53", upstream, services, currentHosts, failed); err != nil {
			return err
		}
	}
	return nil
}

// hosts is read for each outside name, so that a change counts at once. Most clusters have none.
func (c *cluster) hosts(ctx context.Context) config.Hosts {
	stored, err := c.client.Typed.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, control.HostsConfigMap, metav1.GetOptions{})
	if err != nil {
		return nil
	}
	var hosts config.Hosts
	if err := json.Unmarshal([]byte(stored.Data[control.HostsKey]), &hosts); err != nil {
		return nil
	}
	return hosts
}

// publishDNS gives our DNS server the Service that clusters customarily have.
func (c *cluster) publishDNS(ctx context.Context) error {
	const name = "kube-dns"
	ports := []corev1.ServicePort{
		{Name: "dns", Protocol: corev1.ProtocolUDP, Port: 53},
		{Name: "dns-tcp", Protocol: corev1.ProtocolTCP, Port: 53},
	}
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"k8s-app": name}},
		Spec:       corev1.ServiceSpec{ClusterIP: network.DNSServiceIP, Ports: ports},
	}
	labels := map[string]string{discoveryv1.LabelServiceName: name, discoveryv1.LabelManagedBy: "seatrial"}
	endpoints := &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Name: name, Labels: labels},
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{network.DNSPodIP}}},
	}
	for _, port := range ports {
		endpoints.Ports = append(endpoints.Ports, discoveryv1.EndpointPort{Name: &port.Name, Protocol: &port.Protocol, Port: &port.Port})
	}
	if err := bootstrap.Create(ctx, c.client.Typed.CoreV1().Services(metav1.NamespaceSystem).Create, service); err != nil {
		return err
	}
	return bootstrap.Create(ctx, c.client.Typed.DiscoveryV1().EndpointSlices(metav1.NamespaceSystem).Create, endpoints)
}
