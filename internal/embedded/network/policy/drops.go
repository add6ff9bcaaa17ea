package policy

import (
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/seatrial/seatrial/internal/embedded/network"
)

// drop is a connection that the policies of one of its ends did not allow.
type drop struct {
	source, destination netip.Addr
	// protocol is empty for one that has no ports, such as ICMP.
	protocol  corev1.Protocol
	port      uint16
	direction networkingv1.PolicyType
}

// explain names the ends of a drop and the policies behind it. It returns "" if those no longer apply.
func (r ruleset) explain(d drop) string {
	s := subject{d.destination, d.direction}
	if d.direction == egress {
		s.address = d.source
	}
	var names []string
	for _, name := range r.isolated[s].policies {
		names = append(names, r.pods[s.address].Namespace+"/"+name)
	}
	if len(names) == 0 {
		return ""
	}
	policies := "the NetworkPolicy " + names[0] + " allows"
	if len(names) > 1 {
		policies = "the NetworkPolicies " + strings.Join(names, ", ") + " allow"
	}
	port := ""
	if d.protocol != "" {
		port = fmt.Sprintf(" on port %d/%s", d.port, d.protocol)
	}
	direction := strings.ToLower(string(d.direction))
	return fmt.Sprintf("%s no %s from %s to %s%s", policies, direction, r.describe(d.source), r.describe(d.destination), port)
}

func (r ruleset) describe(address netip.Addr) string {
	switch pod := r.pods[address]; {
	case pod == dnsPod:
		return "the cluster's DNS (k8s-app=kube-dns in kube-system)"
	case pod != nil:
		return "Pod " + pod.Namespace + "/" + pod.Name
	case address.String() == network.ControlPlaneIP:
		return "the control plane (" + network.ControlPlaneIP + ")"
	case address.String() == network.HostIP:
		return network.HostName + " (" + network.HostIP + ")"
	}
	return address.String()
}
