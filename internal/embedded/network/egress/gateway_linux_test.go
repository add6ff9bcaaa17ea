package egress

import (
	"bytes"
	"net"
	"slices"
	"testing"
)

// The exchange stays on the socket: the gateway answers ARP itself.
func TestTheGatewayAnswersTheClustersARPRequest(t *testing.T) {
	socket, err := Serve()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.Close() }()
	own := []byte{0x02, 0, 0, 0, 0, 0x09}
	broadcast := bytes.Repeat([]byte{0xff}, 6)
	// The EtherType of ARP, and then: Ethernet, IPv4, their address lengths, and the high byte of the operation.
	arp := []byte{0x08, 0x06, 0, 1, 0x08, 0, 6, 4, 0}
	const request, reply = 1, 2
	from, to := net.ParseIP(clusterIP).To4(), net.ParseIP(gatewayIP).To4()
	if _, err := socket.Write(slices.Concat[[]byte](broadcast, own, arp, []byte{request}, own, from, make([]byte, 6), to)); err != nil {
		t.Fatal(err)
	}

	frame := make([]byte, 2*mtu)
	size, err := socket.Read(frame)
	if err != nil {
		t.Fatal(err)
	}
	gateway, _ := net.ParseMAC(gatewayMAC)
	if want := slices.Concat[[]byte](own, gateway, arp, []byte{reply}, gateway, to, own, from); !bytes.Equal(frame[:size], want) {
		t.Errorf("the answer is\n% x\nwant\n% x", frame[:size], want)
	}
}
