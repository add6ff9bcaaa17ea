package egress

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"unsafe"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/network"
)

// The two ends of the veth pair.
const (
	uplink = "uplink"
	farEnd = "gateway"
)

// Connect routes this namespace's outbound traffic through the socket that Serve returned.
// It captures the frames at the far end of a veth pair rather than from a TAP device,
// because many users may not open /dev/net/tun.
func Connect(gateway *os.File) error {
	near := &netlink.Veth{LinkAttrs: netlink.NewLinkAttrs(), PeerName: farEnd}
	near.Name, near.MTU = uplink, mtu
	if err := netlink.LinkAdd(near); err != nil {
		return err
	}
	far, err := netlink.LinkByName(farEnd)
	if err != nil {
		return err
	}
	if err := bringUp(near, far); err != nil {
		return err
	}
	if err := addRoutes(near); err != nil {
		return err
	}
	if err := disableOffloading(); err != nil {
		return err
	}
	if err := masquerade(); err != nil {
		return err
	}
	packets, err := openPacketSocket(far.Attrs().Index)
	if err != nil {
		return fmt.Errorf("opening a packet socket: %w", err)
	}
	go copyFrames(gateway, packets)
	go copyFrames(packets, gateway)
	return nil
}

func bringUp(near, far netlink.Link) error {
	// The gateway answers ARP requests, so the kernel must not.
	if err := netlink.LinkSetARPOff(far); err != nil {
		return err
	}
	if err := netlink.LinkSetUp(far); err != nil {
		return err
	}
	return netlink.LinkSetUp(near)
}

// addRoutes gives the uplink its address, the default route, and a route to the user's host.
func addRoutes(near netlink.Link) error {
	address, err := netlink.ParseAddr(clusterIP + "/24")
	if err != nil {
		return err
	}
	if err := netlink.AddrAdd(near, address); err != nil {
		return err
	}
	index, gateway := near.Attrs().Index, net.ParseIP(gatewayIP)
	if err := netlink.RouteAdd(&netlink.Route{LinkIndex: index, Gw: gateway}); err != nil {
		return err
	}
	return netlink.RouteAdd(&netlink.Route{LinkIndex: index, Gw: gateway, Dst: netlink.NewIPNet(net.ParseIP(network.HostIP))})
}

func openPacketSocket(link int) (*os.File, error) {
	// With no protocol, it receives nothing until it is bound to its link.
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 4<<20) // The kernel lowers this to its limit.
	all := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ALL))
	return os.NewFile(uintptr(fd), "packets"), unix.Bind(fd, &unix.SockaddrLinklayer{Protocol: all, Ifindex: link})
}

// copyFrames copies frames until its source is closed. A frame that cannot be written is dropped, as on a real network.
func copyFrames(to io.Writer, from io.Reader) {
	frame := make([]byte, 2*mtu)
	for {
		size, err := from.Read(frame)
		// A packet socket reports once that its link went down, and works again when the link is back.
		if errors.Is(err, unix.ENETDOWN) || errors.Is(err, unix.ENOBUFS) || errors.Is(err, unix.ENOMEM) {
			continue
		}
		if err != nil {
			return
		}
		_, _ = to.Write(frame[:size])
	}
}

// disableOffloading turns checksum offloading off, and segmentation with it. A veth
// would otherwise leave both to a network card that is not there.
func disableOffloading() error {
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

// masquerade gives outbound packets the uplink's address, the only one that the gateway has a route to.
func masquerade() error {
	conn, err := nftables.New()
	if err != nil {
		return err
	}
	table := conn.AddTable(&nftables.Table{Name: "egress", Family: nftables.TableFamilyIPv4})
	chain := conn.AddChain(&nftables.Chain{
		Table:    table,
		Name:     "postrouting",
		Type:     nftables.ChainTypeNAT,
		Hooknum:  nftables.ChainHookPostrouting,
		Priority: nftables.ChainPriorityNATSource,
	})
	conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: []expr.Any{
		&expr.Meta{Key: expr.MetaKeyOIFNAME, Register: 1},
		&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: []byte(uplink + "\x00")},
		&expr.Masq{},
	}})
	return conn.Flush()
}
