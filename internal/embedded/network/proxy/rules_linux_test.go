package proxy

import (
	"maps"
	"net/netip"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func packetFrom(client, destination string, protocol byte) *packet {
	return &packet{
		source:      netip.AddrPortFrom(netip.MustParseAddr(client), 40000),
		destination: netip.MustParseAddrPort(destination),
		protocol:    protocol,
	}
}

func webPacket(client string) *packet { return packetFrom(client, "10.96.0.20:80", unix.IPPROTO_TCP) }

func TestDispatchFindsAFrontendAndRefusesOtherServiceAddresses(t *testing.T) {
	kernel := fakeKernel{sets: map[string]bool{frontendsSet + string(tcp("10.96.0.20:8443").key()): true}}
	rules := dispatchRules(netip.MustParsePrefix("10.96.0.0/16"))
	for _, c := range []struct {
		destination string
		protocol    byte
		want        string
	}{
		{"10.96.0.20:8443", unix.IPPROTO_TCP, "goto"},
		{"10.96.0.20:8443", unix.IPPROTO_UDP, "unreachable"},
		{"10.96.0.20:8444", unix.IPPROTO_TCP, "reset"},
		{"10.96.255.1:8443", unix.IPPROTO_TCP, "reset"},
		{"10.97.0.20:8443", unix.IPPROTO_TCP, "pass"},
	} {
		if got := kernel.run(rules, packetFrom("10.244.0.9", c.destination, c.protocol)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if got := kernel.run(dispatchRules(netip.Prefix{}), webPacket("10.244.0.9")); got != "pass" {
		t.Errorf("with no range to refuse: got %s, want pass", got)
	}
}

func TestARouteWithNoBackendRefuses(t *testing.T) {
	if got := new(fakeKernel).run(routeRules(tcp("10.96.0.20:80"), Route{}), webPacket("10.244.0.9")); got != "reset" {
		t.Errorf("got %s, want reset", got)
	}
}

func TestBackendsAreChosenEvenly(t *testing.T) {
	rules := routeRules(tcp("10.96.0.20:80"), routeTo("10.244.0.2:1", "10.244.0.3:2", "10.244.0.4:3", "10.244.0.5:8080"))
	got := map[string]int{}
	for random := range uint32(4 * 3 * 2) { // every outcome of the draws
		kernel := fakeKernel{random: random}
		got[kernel.run(rules, webPacket("10.244.0.9"))]++
	}
	if want := map[string]int{"10.244.0.2:1": 6, "10.244.0.3:2": 6, "10.244.0.4:3": 6, "10.244.0.5:8080": 6}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAffinityHoldsAClientToABackendOfOneFrontend(t *testing.T) {
	const a, b, c = "10.244.0.2:1", "10.244.0.3:1", "10.244.0.4:1"
	kernel := fakeKernel{sets: map[string]bool{}}
	for _, step := range []struct {
		name, client, frontend string
		backends               []string
		random                 uint32
		want                   string
	}{
		{"the first connection", "10.244.1.2", "10.96.0.20:80", []string{a, b}, 1, b},
		{"the same client", "10.244.1.2", "10.96.0.20:80", []string{a, b}, 0, b},
		{"another client", "10.244.1.3", "10.96.0.20:80", []string{a, b}, 0, a},
		{"another frontend", "10.244.1.2", "10.96.0.21:80", []string{a, b}, 0, a},
		{"a backend was added", "10.244.1.2", "10.96.0.20:80", []string{c, a, b}, 0, b},
		{"its backend was removed", "10.244.1.2", "10.96.0.20:80", []string{a, c}, 1, c},
	} {
		route := routeTo(step.backends...)
		route.Affinity = time.Minute
		kernel.random = step.random
		if got := kernel.run(routeRules(tcp(step.frontend), route), webPacket(step.client)); got != step.want {
			t.Errorf("%s: got %s, want %s", step.name, got, step.want)
		}
	}
}

func TestOnlyMarkedAndHairpinConnectionsAreMasqueraded(t *testing.T) {
	pod := netip.MustParseAddr("10.244.0.2").AsSlice()
	kernel := fakeKernel{sets: map[string]bool{hairpinSet + string(slices.Concat(pod, pod)): true}}
	for _, c := range []struct {
		client     string
		masquerade bool
		want       string
	}{
		{"10.244.0.9", false, "pass"},
		{"10.244.0.9", true, "masquerade"},
		{"10.244.0.2", false, "masquerade"},
	} {
		route := routeTo("10.244.0.2:8080")
		route.Masquerade = c.masquerade
		p := webPacket(c.client)
		p.destination = netip.MustParseAddrPort(kernel.run(routeRules(tcp("10.96.0.20:80"), route), p))
		if got := kernel.run(masqueradeRules(), p); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
