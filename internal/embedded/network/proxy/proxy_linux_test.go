package proxy

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// fakeTable keeps routes in memory.
type fakeTable struct {
	routes    map[Frontend]Route
	deleteErr error
}

func (f *fakeTable) Set(frontend Frontend, route Route) error {
	f.routes[frontend] = route
	return nil
}

func (f *fakeTable) Delete(frontend Frontend) error {
	if f.deleteErr != nil {
		return f.deleteErr
	}
	delete(f.routes, frontend)
	return nil
}

func newFakeProxy() (*Proxy, *fakeTable) {
	table := &fakeTable{routes: map[Frontend]Route{}}
	return &Proxy{table: table, frontends: map[cache.ObjectName]map[Frontend]Route{}}, table
}

func tcp(address string) Frontend {
	return Frontend{Address: netip.MustParseAddrPort(address), Protocol: corev1.ProtocolTCP}
}

func routeTo(backends ...string) Route {
	var route Route
	for _, backend := range backends {
		route.Backends = append(route.Backends, netip.MustParseAddrPort(backend))
	}
	return route
}

func applyAndExpect(t *testing.T, p *Proxy, service string, routes map[Frontend]Route, want ...string) {
	t.Helper()
	if err := p.apply(cache.NewObjectName("shop", service), routes); err != nil {
		t.Fatal(err)
	}
	if got := describe(p.table.(*fakeTable).routes); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestAFrontendThatMovedOutlivesItsOldService(t *testing.T) {
	p, _ := newFakeProxy()
	shared := tcp("10.97.0.1:80")
	applyAndExpect(t, p, "new", map[Frontend]Route{shared: routeTo("10.244.0.3:1")}, "10.97.0.1:80/TCP [10.244.0.3:1]")
	applyAndExpect(t, p, "old", map[Frontend]Route{shared: routeTo("10.244.0.2:1")}, "10.97.0.1:80/TCP [10.244.0.2:1]")
	applyAndExpect(t, p, "old", map[Frontend]Route{}, "10.97.0.1:80/TCP [10.244.0.3:1]")
	applyAndExpect(t, p, "new", map[Frontend]Route{})
	if len(p.frontends) > 0 {
		t.Errorf("the proxy still remembers %v", p.frontends)
	}
}

func TestAFailedRemovalIsTriedAgain(t *testing.T) {
	p, table := newFakeProxy()
	applyAndExpect(t, p, "web", map[Frontend]Route{tcp("10.96.0.20:80"): {}}, "10.96.0.20:80/TCP []")
	table.deleteErr = errors.New("busy")
	if err := p.apply(cache.NewObjectName("shop", "web"), map[Frontend]Route{tcp("10.96.0.20:81"): {}}); !errors.Is(err, table.deleteErr) {
		t.Fatalf("got %v, want the table's error", err)
	}
	if len(table.routes) != 2 {
		t.Errorf("the failure held up the new route: %v", table.routes)
	}
	table.deleteErr = nil
	applyAndExpect(t, p, "web", map[Frontend]Route{tcp("10.96.0.20:81"): {}}, "10.96.0.20:81/TCP []")
}

func TestOnlyUDPFlowsToRemovedBackendsAreStale(t *testing.T) {
	filter := staleFlows{frontend: Frontend{Address: netip.MustParseAddrPort("10.96.0.10:53")}, backends: routeTo("10.244.0.2:53").Backends}
	for _, c := range []struct {
		protocol             uint8
		destination, backend string
		want                 bool
	}{
		{unix.IPPROTO_UDP, "10.96.0.10", "10.244.0.3", true},
		{unix.IPPROTO_UDP, "10.96.0.10", "10.244.0.2", false},
		{unix.IPPROTO_UDP, "10.96.0.11", "10.244.0.3", false},
		{unix.IPPROTO_TCP, "10.96.0.10", "10.244.0.3", false},
	} {
		flow := &netlink.ConntrackFlow{
			Forward: netlink.IPTuple{Protocol: c.protocol, DstIP: net.ParseIP(c.destination), DstPort: 53},
			Reverse: netlink.IPTuple{SrcIP: net.ParseIP(c.backend), SrcPort: 53},
		}
		if got := filter.MatchConntrackFlow(flow); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
