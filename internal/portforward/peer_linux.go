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

// checkPeer admits a loopback connection of this user's or root's. A kernel
// without socket diagnostics cannot tell, and admits all.
func checkPeer(ours, theirs *net.TCPAddr) error {
	peer, err := findSocket(theirs, ours)
	if err != nil {
		if _, err := findSocket(ours, &net.TCPAddr{IP: net.IPv4zero}); err != nil {
			return nil //nolint:nilerr // Not even our listener is found.
		}
	}
	switch {
	// A socket that was closed counts as root's, whoever wrote to it.
	case err != nil || peer.Inode == 0 || peer.State == unix.BPF_TCP_LISTEN:
		return errHungUp
	case peer.UID != 0 && int(peer.UID) != os.Geteuid():
		return errStranger
	}
	return nil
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

// findSocket asks for exactly one. netlink.SocketGet goes by the ports alone, and
// misses an IPv6 socket that speaks IPv4.
func findSocket(at, peer *net.TCPAddr) (found socket, err error) {
	id := socketID{Cookie: math.MaxUint64}
	binary.BigEndian.PutUint16(id.Port[:], uint16(at.Port))
	binary.BigEndian.PutUint16(id.PeerPort[:], uint16(peer.Port))
	copy(id.IP[:], at.IP.To4())
	copy(id.PeerIP[:], peer.IP.To4())
	query, _ := binary.Append(nil, binary.NativeEndian, socketQuery{Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP, States: math.MaxUint32, ID: id})
	request := nl.NewNetlinkRequest(nl.SOCK_DIAG_BY_FAMILY, 0)
	request.AddRawData(query)
	answers, err := request.Execute(unix.NETLINK_INET_DIAG, nl.SOCK_DIAG_BY_FAMILY)
	if len(answers) == 0 {
		return found, errors.Join(err, unix.ENOENT)
	}
	_, err = binary.Decode(answers[0], binary.NativeEndian, &found)
	return found, err
}
