package proxy

import (
	"encoding/binary"
	"hash/crc32"
	"net"
	"net/netip"
	"slices"

	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
)

// The sets in a table.
const (
	frontendsSet = "frontends" // address . protocol . port, to the chain of its route
	affinitySet  = "affinity"  // client . backend's tag
	hairpinSet   = "hairpin"   // pod . the same pod
)

// A set's key is read from consecutive 32-bit registers, the first of which
// overlaps register 1.
const (
	first  = unix.NFT_REG_1
	second = unix.NFT_REG32_01
	third  = unix.NFT_REG32_02
)

const masqueradeMark = 0x4000

type rule = []expr.Any

func sourceAddress(register uint32) expr.Any {
	return &expr.Payload{DestRegister: register, Base: expr.PayloadBaseNetworkHeader, Offset: 12, Len: 4}
}

func destinationAddress(register uint32) expr.Any {
	return &expr.Payload{DestRegister: register, Base: expr.PayloadBaseNetworkHeader, Offset: 16, Len: 4}
}

func equals(data []byte) expr.Any {
	return &expr.Cmp{Op: expr.CmpOpEq, Register: first, Data: data}
}

func protocolNumber(protocol corev1.Protocol) byte {
	switch protocol {
	case corev1.ProtocolUDP:
		return unix.IPPROTO_UDP
	case corev1.ProtocolSCTP:
		return unix.IPPROTO_SCTP
	default:
		return unix.IPPROTO_TCP
	}
}

// key returns a frontend's key in frontendsSet, each part padded to a register.
func (f Frontend) key() []byte {
	port := f.Address.Port()
	return append(f.Address.Addr().AsSlice(), protocolNumber(f.Protocol), 0, 0, 0, byte(port>>8), byte(port), 0, 0)
}

// dispatchRules send a new connection to its route, and refuse one to any
// other address in refused.
func dispatchRules(refused netip.Prefix) []rule {
	rules := []rule{{
		destinationAddress(first),
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: second},
		&expr.Payload{DestRegister: third, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2},
		&expr.Lookup{SourceRegister: first, SetName: frontendsSet, IsDestRegSet: true, DestRegister: unix.NFT_REG_VERDICT},
	}}
	if !refused.IsValid() {
		return rules
	}
	inRange := rule{
		destinationAddress(first),
		&expr.Bitwise{SourceRegister: first, DestRegister: first, Len: 4, Mask: net.CIDRMask(refused.Bits(), 32), Xor: make([]byte, 4)},
		equals(refused.Addr().AsSlice()),
	}
	for _, refusal := range refusalRules() {
		rules = append(rules, slices.Concat(inRange, refusal))
	}
	return rules
}

// refusalRules reset TCP, because the kernel limits the rate of ICMP errors.
func refusalRules() []rule {
	const portUnreachable = 3
	protocol := &expr.Meta{Key: expr.MetaKeyL4PROTO, Register: first}
	return []rule{
		{protocol, equals([]byte{unix.IPPROTO_TCP}), &expr.Reject{Type: unix.NFT_REJECT_TCP_RST}},
		{&expr.Reject{Type: unix.NFT_REJECT_ICMP_UNREACH, Code: portUnreachable}},
	}
}

// masqueradeRules cover marked connections, and a pod that reaches itself
// through a Service and would otherwise answer itself directly.
func masqueradeRules() []rule {
	return []rule{
		{&expr.Meta{Key: expr.MetaKeyMARK, Register: first}, equals(binary.NativeEndian.AppendUint32(nil, masqueradeMark)), &expr.Masq{}},
		{sourceAddress(first), destinationAddress(second), &expr.Lookup{SourceRegister: first, SetName: hairpinSet}, &expr.Masq{}},
	}
}

// routeRules fill a route's chain. They mark the connection for masquerading, send a
// client with session affinity back to its backend, and otherwise pick one at random.
func routeRules(frontend Frontend, route Route) []rule {
	if len(route.Backends) == 0 {
		return refusalRules()
	}
	var marks, returning, chosen []rule
	if route.Masquerade {
		marks = []rule{{
			&expr.Immediate{Register: first, Data: binary.NativeEndian.AppendUint32(nil, masqueradeMark)},
			&expr.Meta{Key: expr.MetaKeyMARK, SourceRegister: true, Register: first},
		}}
	}
	for i, backend := range route.Backends {
		send := translate(backend)
		if route.Affinity > 0 {
			tag := crc32.ChecksumIEEE(append(frontend.key(), backend.String()...))
			client := rule{sourceAddress(first), &expr.Immediate{Register: second, Data: binary.NativeEndian.AppendUint32(nil, tag)}}
			remember := &expr.Dynset{SrcRegKey: first, SetName: affinitySet, Operation: unix.NFT_DYNSET_OP_UPDATE, Timeout: route.Affinity}
			isKnown := &expr.Lookup{SourceRegister: first, SetName: affinitySet}
			returning = append(returning, slices.Concat(client, rule{isKnown, remember}, send))
			send = slices.Concat(client, rule{remember}, send)
		}
		// One in n, then one in n-1 of the rest, and so on, is an even choice.
		draw := &expr.Numgen{Register: first, Type: unix.NFT_NG_RANDOM, Modulus: uint32(len(route.Backends) - i)}
		chosen = append(chosen, slices.Concat(rule{draw, equals(make([]byte, 4))}, send))
	}
	return slices.Concat(marks, returning, chosen)
}

func translate(backend netip.AddrPort) rule {
	return rule{
		&expr.Immediate{Register: first, Data: backend.Addr().AsSlice()},
		&expr.Immediate{Register: second, Data: binary.BigEndian.AppendUint16(nil, backend.Port())},
		&expr.NAT{Type: expr.NATTypeDestNAT, Family: unix.NFPROTO_IPV4, RegAddrMin: first, RegProtoMin: second},
	}
}
