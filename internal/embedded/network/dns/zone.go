// Package dns is the cluster's DNS server. It serves the records of the Kubernetes
// DNS specification and the project's "hosts", and forwards queries for other names.
package dns

import (
	"net"
	"slices"
	"strings"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/project/config"
)

const (
	origin = network.Domain + "."
	ttl    = 5
)

// Services is the source of a zone's records.
type Services interface {
	Get(cache.ObjectName) (*corev1.Service, []*discoveryv1.EndpointSlice)
	All() []*corev1.Service
}

// records returns every record of a name, which is in lower case and ends in a dot.
func records(services Services, name string) []dns.RR {
	return slices.DeleteFunc(candidateRecords(services, name), func(record dns.RR) bool { return record.Header().Name != name })
}

// candidateRecords returns a set of records that includes all those of a name.
func candidateRecords(services Services, name string) []dns.RR {
	if strings.HasSuffix(name, ".in-addr.arpa.") {
		var all []dns.RR
		for _, service := range services.All() {
			forward := serviceRecords(services.Get(cache.MetaObjectToName(service)))
			all = append(all, reverseRecords(forward)...)
		}
		return all
	}
	if !strings.HasSuffix(name, "."+origin) {
		return nil
	}
	labels := dns.SplitDomainName(strings.TrimSuffix(name, origin))
	if len(labels) < 3 {
		return nil
	}
	// The name ends in SERVICE.NAMESPACE.svc, or is ADDRESS.NAMESPACE.pod.
	slices.Reverse(labels)
	kind, namespace, object := labels[0], labels[1], labels[2]
	switch {
	case kind == "svc":
		return serviceRecords(services.Get(cache.NewObjectName(namespace, object)))
	case kind == "pod" && len(labels) == 3:
		return addressRecords(name, strings.ReplaceAll(object, "-", "."))
	}
	return nil
}

// hostRecords returns the record for a name that the project lists under "hosts".
func hostRecords(hosts config.Hosts, name string) []dns.RR {
	target, found := hosts.Target(name)
	if !found {
		return nil
	}
	if target == config.FirstNode {
		return addressRecords(name, network.NodeIP(0).String())
	}
	namespace, service, _ := strings.Cut(target, "/")
	return []dns.RR{&dns.CNAME{Hdr: header(name, dns.TypeCNAME), Target: service + "." + namespace + ".svc." + origin}}
}

func header(name string, kind uint16) dns.RR_Header {
	return dns.RR_Header{Name: name, Rrtype: kind, Class: dns.ClassINET, Ttl: ttl}
}

func addressRecords(name, address string) []dns.RR {
	ip := net.ParseIP(address).To4()
	if ip == nil {
		return nil
	}
	return []dns.RR{&dns.A{Hdr: header(name, dns.TypeA), A: ip}}
}

func portRecords(serviceName, target, portName string, protocol corev1.Protocol, port int32) []dns.RR {
	if portName == "" {
		return nil
	}
	name := strings.ToLower("_" + portName + "._" + string(protocol) + "." + serviceName)
	return []dns.RR{&dns.SRV{Hdr: header(name, dns.TypeSRV), Weight: 100, Port: uint16(port), Target: target}}
}

// serviceRecords returns the records at and beneath a Service's name.
func serviceRecords(service *corev1.Service, endpointSlices []*discoveryv1.EndpointSlice) []dns.RR {
	if service == nil {
		return nil
	}
	name := service.Name + "." + service.Namespace + ".svc." + origin
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return []dns.RR{&dns.CNAME{Hdr: header(name, dns.TypeCNAME), Target: dns.Fqdn(service.Spec.ExternalName)}}
	}
	headless := service.Spec.ClusterIP == corev1.ClusterIPNone
	var all []dns.RR
	if !headless {
		all = addressRecords(name, service.Spec.ClusterIP)
		for _, port := range service.Spec.Ports {
			all = append(all, portRecords(name, name, port.Name, port.Protocol, port.Port)...)
		}
	}
	for _, slice := range endpointSlices {
		all = append(all, endpointRecords(name, slice, headless)...)
	}
	return dns.Dedup(all, nil)
}

func endpointRecords(serviceName string, slice *discoveryv1.EndpointSlice, headless bool) []dns.RR {
	var all []dns.RR
	for _, endpoint := range slice.Endpoints {
		if !ptr.Deref(endpoint.Conditions.Ready, true) {
			continue
		}
		address := endpoint.Addresses[0]
		name := ptr.Deref(endpoint.Hostname, strings.ReplaceAll(address, ".", "-")) + "." + serviceName
		all = append(all, addressRecords(name, address)...)
		if !headless {
			continue
		}
		all = append(all, addressRecords(serviceName, address)...)
		for _, port := range slice.Ports {
			protocol := ptr.Deref(port.Protocol, corev1.ProtocolTCP)
			all = append(all, portRecords(serviceName, name, ptr.Deref(port.Name, ""), protocol, ptr.Deref(port.Port, 0))...)
		}
	}
	return all
}

// reverseRecords points each address at its first name, which is the most specific.
func reverseRecords(forward []dns.RR) []dns.RR {
	var all []dns.RR
	seen := map[string]bool{}
	for _, record := range forward {
		address, isAddress := record.(*dns.A)
		if !isAddress {
			continue
		}
		if name, err := dns.ReverseAddr(address.A.String()); err == nil && !seen[name] {
			seen[name] = true
			all = append(all, &dns.PTR{Hdr: header(name, dns.TypePTR), Ptr: address.Hdr.Name})
		}
	}
	return all
}
