// Package policy enforces NetworkPolicies with nftables rules on each node, and
// reports the connections that they drop.
package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

const (
	ingress = networkingv1.PolicyTypeIngress
	egress  = networkingv1.PolicyTypeEgress
)

// inputs are all that decides which connections are allowed.
type inputs struct {
	policies []*networkingv1.NetworkPolicy
	pods     map[netip.Addr]*corev1.Pod
	// namespaces has the labels of the pods' namespaces.
	namespaces map[string]labels.Set
}

// ruleset is the policies in terms of addresses and port numbers.
type ruleset struct {
	inputs
	isolated map[subject]isolation
	// sets has the addresses of groups of pods. A name always stands for the same
	// selectors, so a set can be updated before or after the rules that use it.
	sets map[string][]netip.Addr
}

// subject is one direction of one pod's connections.
type subject struct {
	address   netip.Addr
	direction networkingv1.PolicyType
}

// isolation is what the policies that select a subject allow between them.
type isolation struct {
	policies   []string
	allowances []allowance
}

type allowance struct {
	peers peers
	ports ports
}

// peers is a set of pods or a range of addresses. The zero value is every address.
type peers struct {
	set         string
	first, last netip.Addr
}

// ports is a range of ports. The zero value is every protocol.
type ports struct {
	protocol    corev1.Protocol
	first, last uint16
}

func compile(in inputs) ruleset {
	r := ruleset{inputs: in, isolated: map[subject]isolation{}, sets: map[string][]netip.Addr{}}
	// The same inputs must give the same rules, or the kernel's would be replaced for nothing.
	byName := func(a, b *networkingv1.NetworkPolicy) int { return cmp.Compare(a.Name, b.Name) }
	for _, policy := range slices.SortedFunc(slices.Values(in.policies), byName) {
		selected := r.members(policy.Namespace, networkingv1.NetworkPolicyPeer{PodSelector: &policy.Spec.PodSelector})
		if len(selected) == 0 {
			continue
		}
		if slices.Contains(policy.Spec.PolicyTypes, ingress) {
			r.addIngress(policy, selected)
		}
		if slices.Contains(policy.Spec.PolicyTypes, egress) {
			r.addEgress(policy, selected)
		}
	}
	return r
}

func (r ruleset) isolate(s subject, policy string, allowances []allowance) {
	old := r.isolated[s]
	r.isolated[s] = isolation{policies: append(old.policies, policy), allowances: append(old.allowances, allowances...)}
}

func (r ruleset) addIngress(policy *networkingv1.NetworkPolicy, selected []netip.Addr) {
	allowed := map[netip.Addr][]allowance{}
	for _, rule := range policy.Spec.Ingress {
		sources := r.resolvePeers(policy.Namespace, rule.From)
		for _, address := range selected {
			open := slices.Concat(numberedPorts(rule.Ports), namedPorts(rule.Ports, r.pods[address]))
			allowed[address] = append(allowed[address], combine(sources, open)...)
		}
	}
	for _, address := range selected {
		r.isolate(subject{address, ingress}, policy.Name, allowed[address])
	}
}

func (r ruleset) addEgress(policy *networkingv1.NetworkPolicy, selected []netip.Addr) {
	var allowed []allowance
	for _, rule := range policy.Spec.Egress {
		allowed = append(allowed, combine(r.resolvePeers(policy.Namespace, rule.To), numberedPorts(rule.Ports))...)
		allowed = append(allowed, r.namedDestinations(policy.Namespace, rule)...)
	}
	for _, address := range selected {
		r.isolate(subject{address, egress}, policy.Name, allowed)
	}
}

// namedDestinations groups the pods that a rule leads to by what its ports' names mean to each.
func (r ruleset) namedDestinations(namespace string, rule networkingv1.NetworkPolicyEgressRule) []allowance {
	if !slices.ContainsFunc(rule.Ports, isNamed) {
		return nil
	}
	destinations := rule.To
	if len(destinations) == 0 {
		destinations = []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{}}}
	}
	groups := map[ports][]netip.Addr{}
	for _, peer := range destinations {
		for _, address := range r.members(namespace, peer) {
			for _, port := range namedPorts(rule.Ports, r.pods[address]) {
				groups[port] = append(groups[port], address)
			}
		}
	}
	var allowed []allowance
	byNumber := func(a, b ports) int {
		return cmp.Or(cmp.Compare(a.protocol, b.protocol), cmp.Compare(a.first, b.first))
	}
	for _, port := range slices.SortedFunc(maps.Keys(groups), byNumber) {
		name := digest(namespace, rule.String(), port)
		r.sets[name] = groups[port]
		allowed = append(allowed, allowance{peers{set: name}, port})
	}
	return allowed
}

func combine(allPeers []peers, allPorts []ports) []allowance {
	var allowed []allowance
	for _, peer := range allPeers {
		for _, port := range allPorts {
			allowed = append(allowed, allowance{peer, port})
		}
	}
	return allowed
}

func (r ruleset) resolvePeers(namespace string, list []networkingv1.NetworkPolicyPeer) []peers {
	if len(list) == 0 {
		return []peers{{}}
	}
	var resolved []peers
	for _, peer := range list {
		if peer.IPBlock != nil {
			resolved = append(resolved, rangesOf(peer.IPBlock)...)
			continue
		}
		name := digest(namespace, peer.String())
		r.sets[name] = r.members(namespace, peer)
		resolved = append(resolved, peers{set: name})
	}
	return resolved
}

// members returns the addresses of the pods that a peer of a policy in a namespace matches.
func (in inputs) members(namespace string, peer networkingv1.NetworkPolicyPeer) []netip.Addr {
	var matches func(netip.Addr, *corev1.Pod) bool
	if peer.IPBlock != nil {
		ranges := rangesOf(peer.IPBlock)
		matches = func(address netip.Addr, _ *corev1.Pod) bool {
			return slices.ContainsFunc(ranges, func(p peers) bool { return !address.Less(p.first) && !p.last.Less(address) })
		}
	} else {
		podSelector, namespaceSelector := selectorOf(peer.PodSelector), selectorOf(peer.NamespaceSelector)
		matches = func(_ netip.Addr, pod *corev1.Pod) bool {
			if peer.NamespaceSelector == nil && pod.Namespace != namespace {
				return false
			}
			return namespaceSelector.Matches(in.namespaces[pod.Namespace]) && podSelector.Matches(labels.Set(pod.Labels))
		}
	}
	var found []netip.Addr
	for address, pod := range in.pods {
		if matches(address, pod) {
			found = append(found, address)
		}
	}
	return found
}

func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	if selector == nil {
		return labels.Everything()
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing() // The API server refuses such a policy.
	}
	return parsed
}

// rangesOf returns what is left of a block between its exceptions.
func rangesOf(block *networkingv1.IPBlock) []peers {
	whole, isIPv4 := parseSpan(block.CIDR)
	if !isIPv4 {
		return nil
	}
	holes := []span{{start: whole.end, end: whole.end}}
	for _, text := range block.Except {
		if hole, isIPv4 := parseSpan(text); isIPv4 {
			holes = append(holes, hole)
		}
	}
	slices.SortFunc(holes, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var ranges []peers
	next := whole.start
	for _, hole := range holes {
		if next < hole.start {
			ranges = append(ranges, peers{first: addressOf(next), last: addressOf(hole.start - 1)})
		}
		next = max(next, hole.end)
	}
	return ranges
}

// span is the addresses from start up to, but not including, end.
type span struct{ start, end uint64 }

// parseSpan is as lenient as the API server can be set to be.
func parseSpan(cidr string) (span, bool) {
	_, block, err := netutils.ParseCIDRSloppy(cidr)
	if err != nil || block.IP.To4() == nil {
		return span{}, false
	}
	ones, bits := block.Mask.Size()
	start := uint64(binary.BigEndian.Uint32(block.IP.To4()))
	return span{start: start, end: start + 1<<(bits-ones)}, true
}

func addressOf(number uint64) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(number))))
}

func isNamed(port networkingv1.NetworkPolicyPort) bool {
	return port.Port != nil && port.Port.Type == intstr.String
}

func numberedPorts(list []networkingv1.NetworkPolicyPort) []ports {
	if len(list) == 0 {
		return []ports{{}}
	}
	var numbered []ports
	for _, port := range list {
		protocol := ptr.Deref(port.Protocol, corev1.ProtocolTCP)
		switch {
		case port.Port == nil:
			numbered = append(numbered, ports{protocol, 0, 1<<16 - 1})
		case !isNamed(port):
			numbered = append(numbered, ports{protocol, uint16(port.Port.IntVal), uint16(ptr.Deref(port.EndPort, port.Port.IntVal))})
		}
	}
	return numbered
}

// namedPorts returns the ports of a pod that a list names.
func namedPorts(list []networkingv1.NetworkPolicyPort, pod *corev1.Pod) []ports {
	var named []ports
	for _, port := range list {
		if !isNamed(port) {
			continue
		}
		protocol := ptr.Deref(port.Protocol, corev1.ProtocolTCP)
		for _, container := range pod.Spec.Containers {
			for _, declared := range container.Ports {
				if declared.Name == port.Port.StrVal && declared.Protocol == protocol {
					named = append(named, ports{protocol, uint16(declared.ContainerPort), uint16(declared.ContainerPort)})
				}
			}
		}
	}
	return named
}

// digest returns a name for a set or a chain that depends only on its meaning.
func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return fmt.Sprintf("%x", sum[:12])
}

func (a allowance) String() string {
	return fmt.Sprintf("%s %s-%s %s %d-%d", a.peers.set, a.peers.first, a.peers.last, a.ports.protocol, a.ports.first, a.ports.last)
}
