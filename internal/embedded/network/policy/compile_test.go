package policy

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/embedded/network"
)

func (r ruleset) allows(s subject, other netip.Addr, c connection) bool {
	isolated, found := r.isolated[s]
	return !found || slices.ContainsFunc(isolated.allowances, func(a allowance) bool {
		inRange := !other.Less(a.peers.first) && !a.peers.last.Less(other)
		isPeer := a.peers == peers{} || slices.Contains(r.sets[a.peers.set], other) || inRange
		isPort := a.ports == ports{} || a.ports.protocol == c.protocol && int32(a.ports.first) <= c.port && c.port <= int32(a.ports.last)
		return isPeer && isPort
	})
}

func TestRulesAllowWhatThePoliciesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := drawInputs(t)
		r := compile(in)
		for _, c := range allConnections() {
			got := r.allows(subject{c.source, egress}, c.destination, c) && r.allows(subject{c.destination, ingress}, c.source, c)
			if want := (model{in, c}).verdict() == ""; got != want {
				t.Fatalf("%v is allowed: %t, want %t, under %v", c, got, want, in.policies)
			}
		}
	})
}

func TestTheOrderOfPoliciesChangesNoRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := drawInputs(t)
		before := compile(in).isolated
		in.policies = rapid.Permutation(in.policies).Draw(t, "order")
		if after := compile(in).isolated; !reflect.DeepEqual(before, after) {
			t.Fatalf("got %v, then %v", before, after)
		}
	})
}

func TestRangesOfABlock(t *testing.T) {
	for want, block := range map[string][]string{
		"0.0.0.0-255.255.255.255 ":                {"0.0.0.0/0"},
		"0.0.0.1-255.255.255.254 ":                {"0.0.0.0/0", "255.255.255.255/32", "0.0.0.0/32"},
		"10.0.0.0-10.0.0.3 10.0.0.16-10.0.0.255 ": {"10.0.0.9/24", "10.0.0.8/29", "10.0.0.4/30", "10.0.0.9/32"},
		"": {"fd00::/8"},
	} {
		got := ""
		for _, p := range rangesOf(&networkingv1.IPBlock{CIDR: block[0], Except: block[1:]}) {
			got += fmt.Sprintf("%s-%s ", p.first, p.last)
		}
		if got != want {
			t.Errorf("%v: got %q, want %q", block, got, want)
		}
	}
}

func TestADropNamesItsEndsAndItsPolicies(t *testing.T) {
	web, dns := someAddresses[0], netip.MustParseAddr(network.DNSPodIP)
	closed := func(name string, directions ...networkingv1.PolicyType) *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: networkingv1.NetworkPolicySpec{PolicyTypes: directions},
		}
	}
	r := compile(inputs{
		policies: []*networkingv1.NetworkPolicy{closed("out", egress), closed("both", ingress, egress)},
		pods:     map[netip.Addr]*corev1.Pod{web: {ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}, dns: dnsPod},
	})
	const both = "the NetworkPolicies shop/both, shop/out allow no egress from Pod shop/web to "
	for want, d := range map[string]drop{
		"the NetworkPolicy shop/both allows no ingress from the control plane (10.99.0.1) to Pod shop/web on port 9443/TCP": {
			netip.MustParseAddr(network.ControlPlaneIP), web, corev1.ProtocolTCP, 9443, ingress,
		},
		both + "the cluster's DNS (k8s-app=kube-dns in kube-system) on port 53/UDP": {web, dns, corev1.ProtocolUDP, 53, egress},
		both + "192.0.2.1": {web, netip.MustParseAddr("192.0.2.1"), "", 0, egress},
		"":                 {web, someAddresses[1], corev1.ProtocolTCP, 80, ingress},
	} {
		if got := r.explain(d); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
