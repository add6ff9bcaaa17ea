package policy

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// A set's key is read from consecutive 32-bit registers, of which this is the first.
const register = unix.NFT_REG32_00

var protocolNumbers = map[corev1.Protocol]byte{
	corev1.ProtocolTCP: unix.IPPROTO_TCP, corev1.ProtocolUDP: unix.IPPROTO_UDP, corev1.ProtocolSCTP: unix.IPPROTO_SCTP,
}

type rule = []expr.Any

func sourceAddress(into uint32) expr.Any {
	return &expr.Payload{DestRegister: into, Base: expr.PayloadBaseNetworkHeader, Offset: 12, Len: 4}
}

func destinationAddress(into uint32) expr.Any {
	return &expr.Payload{DestRegister: into, Base: expr.PayloadBaseNetworkHeader, Offset: 16, Len: 4}
}

func destinationPort(into uint32) expr.Any {
	return &expr.Payload{DestRegister: into, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2}
}

func hasState(states uint32) rule {
	mask, none := binary.NativeEndian.AppendUint32(nil, states), make([]byte, 4)
	return rule{
		&expr.Ct{Register: register, Key: expr.CtKeySTATE},
		&expr.Bitwise{SourceRegister: register, DestRegister: register, Len: 4, Mask: mask, Xor: none},
		&expr.Cmp{Op: expr.CmpOpNeq, Register: register, Data: none},
	}
}

func between(first, last []byte) expr.Any {
	return &expr.Range{Op: expr.CmpOpEq, Register: register, FromData: first, ToData: last}
}

// forwardRules send a new connection through the chains of the pods at its ends. They see it after a
// Service's address is translated, and never see one between a pod and its own node, such as a probe.
func forwardRules(exempt []netip.Addr) []rule {
	accept := &expr.Verdict{Kind: expr.VerdictAccept}
	rules := []rule{append(hasState(expr.CtStateBitESTABLISHED|expr.CtStateBitRELATED), accept)}
	for _, source := range exempt {
		rules = append(rules, rule{sourceAddress(register), &expr.Cmp{Register: register, Data: source.AsSlice()}, accept})
	}
	jump := func(direction networkingv1.PolicyType) expr.Any {
		return &expr.Lookup{SourceRegister: register, SetName: string(direction), IsDestRegSet: true, DestRegister: unix.NFT_REG_VERDICT}
	}
	return append(rules, rule{sourceAddress(register), jump(egress)}, rule{destinationAddress(register), jump(ingress)})
}

// isolationRules return for what is allowed. They record the rest, and drop it.
func isolationRules(direction networkingv1.PolicyType, allowances []allowance) []rule {
	peer, isEgress := sourceAddress(register), byte(0)
	if direction == egress {
		peer, isEgress = destinationAddress(register), 1
	}
	var rules []rule
	for _, a := range allowances {
		rules = append(rules, slices.Concat(a.peers.match(peer), a.ports.match(), rule{&expr.Verdict{Kind: expr.VerdictReturn}}))
	}
	record := append(hasState(expr.CtStateBitNEW),
		sourceAddress(register),
		destinationAddress(register+1),
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: register + 2},
		destinationPort(register+3),
		&expr.Immediate{Register: register + 4, Data: []byte{isEgress, 0, 0, 0}},
		&expr.Dynset{SrcRegKey: register, SetName: droppedSet, Operation: unix.NFT_DYNSET_OP_ADD},
	)
	// The drop has a rule of its own, because a full set ends the rule that adds to it.
	return append(rules, record, rule{&expr.Verdict{Kind: expr.VerdictDrop}})
}

// parseDrop reads a key that isolationRules recorded.
func parseDrop(key []byte) drop {
	d := drop{source: netip.AddrFrom4([4]byte(key)), destination: netip.AddrFrom4([4]byte(key[4:])), direction: ingress}
	for protocol, number := range protocolNumbers {
		if key[8] == number {
			d.protocol, d.port = protocol, binary.BigEndian.Uint16(key[12:])
		}
	}
	if key[16] == 1 {
		d.direction = egress
	}
	return d
}

func (p peers) match(load expr.Any) rule {
	switch {
	case p.set != "":
		return rule{load, &expr.Lookup{SourceRegister: register, SetName: p.set}}
	case p.first.IsValid():
		return rule{load, between(p.first.AsSlice(), p.last.AsSlice())}
	}
	return nil
}

func (p ports) match() rule {
	if p.protocol == "" {
		return nil
	}
	return rule{
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: register},
		&expr.Cmp{Register: register, Data: []byte{protocolNumbers[p.protocol]}},
		destinationPort(register),
		between(binary.BigEndian.AppendUint16(nil, p.first), binary.BigEndian.AppendUint16(nil, p.last)),
	}
}
