package policy

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"
)

// The generated clusters are small, so that selectors and ports often match.
var (
	someAddresses = []netip.Addr{
		netip.MustParseAddr("10.244.0.2"), netip.MustParseAddr("10.244.0.3"),
		netip.MustParseAddr("10.244.0.4"), netip.MustParseAddr("10.244.0.5"),
	}
	somePorts     = []int32{8080, 8081, 8082}
	someProtocols = []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP}
	someWords     = []string{"a", "b"}
	someBlocks    = []networkingv1.IPBlock{
		{CIDR: "0.0.0.0/0"},
		{CIDR: "::/0"},
		{CIDR: "10.244.0.3/32"},
		{CIDR: "10.244.0.0/24", Except: []string{"10.244.0.4/31"}},
		{CIDR: "0.0.0.0/0", Except: []string{"10.244.0.5/32", "10.244.0.0/30", "10.244.0.2/32"}},
	}
)

func pick[T any](t *rapid.T, values []T) T { return rapid.SampledFrom(values).Draw(t, "") }

func some[T any](t *rapid.T, most int, draw func(*rapid.T) T) []T {
	return rapid.SliceOfN(rapid.Custom(draw), 0, most).Draw(t, "")
}

func drawLabels(t *rapid.T) map[string]string { return map[string]string{"key": pick(t, someWords)} }

func drawSelector(t *rapid.T) *metav1.LabelSelector {
	not := metav1.LabelSelectorRequirement{Key: "key", Operator: metav1.LabelSelectorOpNotIn, Values: []string{pick(t, someWords)}}
	return pick(t, []*metav1.LabelSelector{{}, {MatchLabels: drawLabels(t)}, {MatchExpressions: []metav1.LabelSelectorRequirement{not}}})
}

func drawPeer(t *rapid.T) networkingv1.NetworkPolicyPeer {
	return pick(t, []networkingv1.NetworkPolicyPeer{
		{PodSelector: drawSelector(t)},
		{NamespaceSelector: drawSelector(t)},
		{PodSelector: drawSelector(t), NamespaceSelector: drawSelector(t)},
		{IPBlock: new(pick(t, someBlocks))},
	})
}

func drawPort(t *rapid.T) networkingv1.NetworkPolicyPort {
	port := pick(t, []networkingv1.NetworkPolicyPort{
		{},
		{Port: new(intstr.FromInt32(pick(t, somePorts)))},
		{Port: new(intstr.FromInt32(somePorts[0])), EndPort: &somePorts[1]},
		{Port: new(intstr.FromString(pick(t, someWords)))},
	})
	port.Protocol = new(pick(t, someProtocols))
	return port
}

func drawPolicy(t *rapid.T) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: pick(t, someWords)},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: *drawSelector(t),
			PolicyTypes: pick(t, [][]networkingv1.PolicyType{{ingress}, {egress}, {ingress, egress}}),
			Ingress: some(t, 2, func(t *rapid.T) networkingv1.NetworkPolicyIngressRule {
				return networkingv1.NetworkPolicyIngressRule{From: some(t, 2, drawPeer), Ports: some(t, 2, drawPort)}
			}),
			Egress: some(t, 2, func(t *rapid.T) networkingv1.NetworkPolicyEgressRule {
				return networkingv1.NetworkPolicyEgressRule{To: some(t, 2, drawPeer), Ports: some(t, 2, drawPort)}
			}),
		},
	}
}

// drawInputs gives the last address no pod, so that it stands for one outside the cluster.
func drawInputs(t *rapid.T) inputs {
	in := inputs{policies: some(t, 3, drawPolicy), pods: map[netip.Addr]*corev1.Pod{}, namespaces: map[string]labels.Set{}}
	for i, policy := range in.policies {
		policy.Name = fmt.Sprint("policy-", i)
	}
	for _, name := range someWords {
		in.namespaces[name] = drawLabels(t)
	}
	for _, address := range someAddresses[:len(someAddresses)-1] {
		port := corev1.ContainerPort{Name: pick(t, someWords), ContainerPort: pick(t, somePorts), Protocol: pick(t, someProtocols)}
		in.pods[address] = &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: pick(t, someWords), Labels: drawLabels(t)},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{port}}}},
		}
	}
	return in
}

type connection struct {
	source, destination netip.Addr
	protocol            corev1.Protocol
	port                int32
}

func allConnections() []connection {
	var all []connection
	for _, source := range someAddresses {
		for _, destination := range someAddresses {
			for _, port := range somePorts {
				for _, protocol := range someProtocols {
					all = append(all, connection{source, destination, protocol, port})
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(c connection) bool { return c.source == c.destination })
}

// model judges one connection straight from the API's definition of a policy. It shares no code with compile.
type model struct {
	inputs
	connection
}

// verdict returns the direction whose policies drop the connection, or "".
func (m model) verdict() networkingv1.PolicyType {
	switch {
	case !m.allows(egress, m.source):
		return egress
	case !m.allows(ingress, m.destination):
		return ingress
	}
	return ""
}

func (m model) allows(direction networkingv1.PolicyType, own netip.Addr) bool {
	isolated, allowed := false, false
	for _, p := range m.policies {
		selects := m.isPeer(p.Namespace, networkingv1.NetworkPolicyPeer{PodSelector: &p.Spec.PodSelector}, own)
		if !selects || !slices.Contains(p.Spec.PolicyTypes, direction) {
			continue
		}
		isolated = true
		for _, rule := range p.Spec.Ingress {
			allowed = allowed || direction == ingress && m.matches(p.Namespace, rule.From, rule.Ports, m.source)
		}
		for _, rule := range p.Spec.Egress {
			allowed = allowed || direction == egress && m.matches(p.Namespace, rule.To, rule.Ports, m.destination)
		}
	}
	return allowed || !isolated
}

func (m model) matches(namespace string, to []networkingv1.NetworkPolicyPeer, on []networkingv1.NetworkPolicyPort, other netip.Addr) bool {
	isPeer := func(peer networkingv1.NetworkPolicyPeer) bool { return m.isPeer(namespace, peer, other) }
	return (len(to) == 0 || slices.ContainsFunc(to, isPeer)) && (len(on) == 0 || slices.ContainsFunc(on, m.isPort))
}

func (m model) isPeer(namespace string, peer networkingv1.NetworkPolicyPeer, address netip.Addr) bool {
	if block := peer.IPBlock; block != nil {
		contains := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(address) }
		return contains(block.CIDR) && !slices.ContainsFunc(block.Except, contains)
	}
	pod := m.pods[address]
	if pod == nil || !selects(peer.PodSelector, pod.Labels) {
		return false
	}
	if peer.NamespaceSelector == nil {
		return pod.Namespace == namespace
	}
	return selects(peer.NamespaceSelector, m.namespaces[pod.Namespace])
}

func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	switch {
	case selector != nil && len(selector.MatchLabels) > 0:
		return selector.MatchLabels["key"] == set["key"]
	case selector != nil && len(selector.MatchExpressions) > 0:
		return selector.MatchExpressions[0].Values[0] != set["key"]
	}
	return true
}

func (m model) isPort(port networkingv1.NetworkPolicyPort) bool {
	switch {
	case *port.Protocol != m.protocol:
		return false
	case port.Port == nil:
		return true
	case port.EndPort != nil:
		return port.Port.IntVal <= m.port && m.port <= *port.EndPort
	case port.Port.StrVal == "":
		return port.Port.IntVal == m.port
	}
	pod, wanted := m.pods[m.destination], corev1.ContainerPort{Name: port.Port.StrVal, ContainerPort: m.port, Protocol: m.protocol}
	return pod != nil && slices.Contains(pod.Spec.Containers[0].Ports, wanted)
}
