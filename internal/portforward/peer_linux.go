package portforward

import (
	"encoding/binary"
	"errors"
	"math"
	"net"
	"os"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// checkPeer allows a loopback connection from this user or root. If the kernel
// has no socket diagnostics, it cannot tell, and allows every connection.
func checkPeer(ours, theirs *net.TCPAddr) error {
	peer, err := findSocket(theirs, ours)
	found := err == nil
	switch {
	case !found && !canFindListener(ours):
		return nil
	// The kernel shows a closed socket as root's, whoever wrote to it.
	case !found || peer.Inode == 0 || peer.State == unix.BPF_TCP_LISTEN:
		return errPeerClosed
	case peer.UID != 0 && int(peer.UID) != os.Geteuid():
		return errOtherUser
	}
	return nil
}

func canFindListener(address *net.TCPAddr) bool {
	_, err := findSocket(address, &net.TCPAddr{IP: net.IPv4zero})
	return err == nil
}

// socketID, socketQuery and socket are the structures of sock_diag(7).
type socketID struct {
	Port, PeerPort [2]byte
	IP, PeerIP     [16]byte
	_              uint32
	Cookie         uint64
}

type socketQuery struct {
	Family, Protocol, _, _ uint8
	States                 uint32
	ID                     socketID
}

type socket struct {
	_, State, _, _      uint8
	_                   socketID
	_, _, _, UID, Inode uint32
}

// findSocket looks up the socket with both addresses. netlink.SocketGet matches
// the ports alone, and misses an IPv6 socket that speaks IPv4.
func findSocket(at, peer *net.TCPAddr) (socket, error) {
	id := socketID{Cookie: math.MaxUint64}
	binary.BigEndian.PutUint16(id.Port[:], uint16(at.Port))
	binary.BigEndian.PutUint16(id.PeerPort[:], uint16(peer.Port))
	copy(id.IP[:], at.IP.To4())
	copy(id.PeerIP[:], peer.IP.To4())
	query := socketQuery{Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP, States: math.MaxUint32, ID: id}
	encoded, err := binary.Append(nil, binary.NativeEndian, query)
	if err != nil {
		return socket{}, err
	}
	request := nl.NewNetlinkRequest(nl.SOCK_DIAG_BY_FAMILY, 0)
	request.AddRawData(encoded)
	answers, err := request.Execute(unix.NETLINK_INET_DIAG, nl.SOCK_DIAG_BY_FAMILY)
	if len(answers) == 0 {
		return socket{}, errors.Join(err, unix.ENOENT)
	}
	var found socket
	_, err = binary.Decode(answers[0], binary.NativeEndian, &found)
	return found, err
}
