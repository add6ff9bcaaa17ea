package dns

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
)

// serveOnLoopback returns the addresses of a UDP and a TCP server.
func serveOnLoopback(t *testing.T, handler dns.Handler) (udp, tcp string) {
	t.Helper()
	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = packets.Close() })
	streams, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = streams.Close() })
	serve(packets, streams, handler, func(error) {})
	return packets.LocalAddr().String(), streams.Addr().String()
}

// fakeUpstream knows one name, and answers with a malformed packet for another.
func fakeUpstream(client dns.ResponseWriter, query *dns.Msg) {
	reply := new(dns.Msg).SetReply(query)
	switch name := query.Question[0].Name; name {
	case "known.invalid.":
		reply.Answer = addressRecords(name, "192.0.2.1")
	case "garbled.invalid.":
		_, _ = client.Write([]byte{0})
		return
	case "missing.shop.svc.cluster.local.":
		reply.Rcode = dns.RcodeRefused
	default:
		reply.Rcode = dns.RcodeNameError
	}
	_ = client.WriteMsg(reply)
}

func TestOnlyOutsideNamesGoUpstream(t *testing.T) {
	r := shopResolver()
	r.upstream, _ = serveOnLoopback(t, dns.HandlerFunc(fakeUpstream))
	checkAnswers(t, r, map[string]string{
		"A known.invalid.":          "NOERROR, A 192.0.2.1",
		"A unknown.invalid.":        "NXDOMAIN",
		"A garbled.invalid.":        "SERVFAIL",
		"A outside@":                "NOERROR, CNAME known.invalid., A 192.0.2.1",
		"A dangling@":               "NOERROR, CNAME unknown.invalid.",
		"A missing@":                "NXDOMAIN",
		"A x.apps.test.":            "NOERROR, A 10.99.0.11",
		"A host.seatrial.internal.": "NOERROR, A 10.99.0.2",
	})
}

func TestALongAnswerIsTruncatedOnlyInASmallDatagram(t *testing.T) {
	const pods = 100
	big := fakeService{spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	for i := range pods {
		big.endpoints = append(big.endpoints, discoveryv1.Endpoint{Addresses: []string{fmt.Sprintf("10.244.1.%d", i)}})
	}
	udp, tcp := serveOnLoopback(t, resolver{services: fakeServices{"big": big}})
	for _, c := range []struct {
		name, network, address string
		query                  *dns.Msg
		truncated              bool
	}{
		{"UDP", "udp", udp, query("A big@"), true},
		{"UDP with EDNS", "udp", udp, query("A big@").SetEdns0(4096, false), false},
		{"TCP", "tcp", tcp, query("A big@"), false},
	} {
		client := dns.Client{Net: c.network, Timeout: time.Minute}
		reply, _, err := client.Exchange(c.query, c.address)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if reply.Truncated != c.truncated || (len(reply.Answer) < pods) != c.truncated {
			t.Errorf("%s: got %d answers, truncated: %t", c.name, len(reply.Answer), reply.Truncated)
		}
	}
}
