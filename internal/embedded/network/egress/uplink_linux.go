package egress

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"unsafe"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/network"
)

const uplink, farEnd = "uplink", "gateway"

// Connect makes the cable this namespace's default route. It listens on the far
// end of a veth pair, because many users may not open /dev/net/tun.
func Connect(cable *os.File) error {
	pair := &netlink.Veth{LinkAttrs: netlink.NewLinkAttrs(), PeerName: farEnd}
	pair.Name, pair.MTU = uplink, mtu
	if err := netlink.LinkAdd(pair); err != nil {
		return err
	}
	far, err := netlink.LinkByName(farEnd)
	if err != nil {
		return err
	}
	address, _ := netlink.ParseAddr(clusterIP + "/24")
	err = errors.Join(
		netlink.LinkSetARPOff(far), netlink.LinkSetUp(far), netlink.LinkSetUp(pair), netlink.AddrAdd(pair, address),
		netlink.RouteAdd(&netlink.Route{LinkIndex: pair.Index, Gw: net.ParseIP(gatewayIP)}),
		netlink.RouteAdd(&netlink.Route{LinkIndex: pair.Index, Gw: net.ParseIP(gatewayIP), Dst: netlink.NewIPNet(net.ParseIP(network.HostIP))}),
		finishPackets(), masquerade(),
	)
	if err != nil {
		return err
	}
	wire, err := listen(far.Attrs().Index)
	if err != nil {
		return fmt.Errorf("opening a packet socket: %w", err)
	}
	go carry(cable, wire)
	go carry(wire, cable)
	return nil
}

func listen(link int) (*os.File, error) {
	// With no protocol, it hears nothing until it is bound to its link.
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 4<<20) // as much as the machine allows
	all := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ALL))
	return os.NewFile(uintptr(fd), "wire"), unix.Bind(fd, &unix.SockaddrLinklayer{Protocol: all, Ifindex: link})
}

// carry copies frames. As on any wire, one that cannot be sent is lost.
func carry(to, from *os.File) {
	frame := make([]byte, 2*mtu)
	for {
		size, err := from.Read(frame)
		if err != nil {
			return
		}
		_, _ = to.Write(frame[:size])
	}
}

// finishPackets turns checksum offloading off, and segmentation with it. A veth
// would otherwise leave both to a network card that is not there.
func finishPackets() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	request := struct {
		name  [unix.IFNAMSIZ]byte
		value *[2]uint32
		_     [16]byte
	}{value: &[2]uint32{unix.ETHTOOL_STXCSUM, 0}}
	copy(request.name[:], uplink)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.SIOCETHTOOL, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return fmt.Errorf("turning checksum offloading off: %w", errno)
	}
	return nil
}

// masquerade gives all that leaves the one address that the gateway knows.
func masquerade() error {
	conn, err := nftables.New()
	if err != nil {
		return err
	}
	table := conn.AddTable(&nftables.Table{Name: "egress", Family: nftables.TableFamilyIPv4})
	chain := conn.AddChain(&nftables.Chain{
		Table: table, Name: "postrouting", Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookPostrouting, Priority: nftables.ChainPriorityNATSource,
	})
	conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: []expr.Any{
		&expr.Meta{Key: expr.MetaKeyOIFNAME, Register: 1},
		&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: []byte(uplink + "\x00")},
		&expr.Masq{},
	}})
	return conn.Flush()
}
