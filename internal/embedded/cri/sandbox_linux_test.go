package cri

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

func TestStopUndoesEveryStepOnceInReverseOrder(t *testing.T) {
	var undone []string
	box := &sandbox{}
	for _, step := range []string{"namespace", "link", "mount"} {
		box.undo = append(box.undo, func() error {
			undone = append(undone, step)
			return errors.New(step)
		})
	}
	if err := box.stop(); fmt.Sprint(err) != "mount\nlink\nnamespace" {
		t.Errorf("got %q", err)
	}
	must(t, box.stop())
	if want := []string{"mount", "link", "namespace"}; !slices.Equal(undone, want) {
		t.Errorf("got %v, want %v", undone, want)
	}
	if err := box.within(nil, func() error { return nil }); !errors.Is(err, errSandboxStopped) {
		t.Errorf("entering a stopped sandbox: got %v", err)
	}
}

func TestResolverFile(t *testing.T) {
	got := string(resolverFile(&cri.DNSConfig{
		Servers: []string{"192.0.2.1", "192.0.2.2"}, Searches: []string{"a.test", "test"}, Options: []string{"ndots:5", "edns0"},
	}))
	if want := "search a.test test\nnameserver 192.0.2.1\nnameserver 192.0.2.2\noptions ndots:5 edns0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := resolverFile(nil); len(got) > 0 {
		t.Errorf("with no settings: got %q", got)
	}
}

func TestAHostPortIsOnTheNodesAddressUnlessItNamesOne(t *testing.T) {
	for hostIP, want := range map[string]string{"": "192.0.2.11:53", "0.0.0.0": "192.0.2.11:53", "192.0.2.9": "192.0.2.9:53"} {
		port := &cri.PortMapping{HostIp: hostIP, HostPort: 53, Protocol: cri.Protocol_UDP}
		got := hostPortFrontend(netip.MustParseAddr("192.0.2.11"), port)
		if got.Address.String() != want || got.Protocol != corev1.ProtocolUDP {
			t.Errorf("%q: got %v, want %s", hostIP, got, want)
		}
	}
}
