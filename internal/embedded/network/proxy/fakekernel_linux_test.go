package proxy

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

type packet struct {
	source, destination netip.AddrPort
	protocol            byte
	mark                []byte
}

// field reads from the packet's IPv4 header, or from its TCP or UDP header.
func (p *packet) field(e *expr.Payload) []byte {
	header := slices.Concat(make([]byte, 12), p.source.Addr().AsSlice(), p.destination.Addr().AsSlice())
	if e.Base == expr.PayloadBaseTransportHeader {
		header = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, p.source.Port()), p.destination.Port())
	}
	return header[e.Offset : e.Offset+e.Len]
}

// fakeKernel evaluates the few nftables expressions that our rules use.
type fakeKernel struct {
	// sets has the keys of each set, after the set's name.
	sets map[string]bool
	// random is the source of numgen. Each draw uses up one digit of it, in the base of the modulus.
	random    uint32
	registers [16]byte
}

// run returns the verdict of the first rule that gives one, or "pass".
func (k *fakeKernel) run(rules []rule, p *packet) string {
	for _, expressions := range rules {
		for _, e := range expressions {
			if !k.evaluate(e, p) {
				break
			}
			if verdict := k.verdict(e); verdict != "" {
				return verdict
			}
		}
	}
	return "pass"
}

func (k *fakeKernel) register(number uint32) []byte {
	if number == unix.NFT_REG_1 {
		return k.registers[:]
	}
	return k.registers[4*(number-unix.NFT_REG32_00):]
}

// store pads data to a whole register.
func (k *fakeKernel) store(number uint32, data []byte) {
	clear(k.register(number)[:4])
	copy(k.register(number), data)
}

func (k *fakeKernel) key(set string, number uint32) string {
	if set == frontendsSet {
		return set + string(k.register(number)[:12])
	}
	return set + string(k.register(number)[:8])
}

// evaluate reports whether the rule goes on.
func (k *fakeKernel) evaluate(e expr.Any, p *packet) bool {
	switch e := e.(type) {
	case *expr.Cmp:
		return bytes.HasPrefix(k.register(e.Register), e.Data) == (e.Op == expr.CmpOpEq)
	case *expr.Lookup:
		return k.sets[k.key(e.SetName, e.SourceRegister)]
	case *expr.Dynset:
		k.sets[k.key(e.SetName, e.SrcRegKey)] = true
	case *expr.Payload:
		k.store(e.DestRegister, p.field(e))
	case *expr.Immediate:
		k.store(e.Register, e.Data)
	case *expr.Numgen:
		k.store(e.Register, binary.NativeEndian.AppendUint32(nil, k.random%e.Modulus))
		k.random /= e.Modulus
	case *expr.Bitwise:
		for i := range e.Len {
			k.register(e.DestRegister)[i] = k.register(e.SourceRegister)[i]&e.Mask[i] ^ e.Xor[i]
		}
	case *expr.Meta:
		switch {
		case e.Key == expr.MetaKeyL4PROTO:
			k.store(e.Register, []byte{p.protocol})
		case e.SourceRegister:
			p.mark = slices.Clone(k.register(e.Register)[:4])
		default:
			k.store(e.Register, p.mark)
		}
	}
	return true
}

func (k *fakeKernel) verdict(e expr.Any) string {
	switch e := e.(type) {
	case *expr.NAT:
		address := netip.AddrFrom4([4]byte(k.register(e.RegAddrMin)))
		return netip.AddrPortFrom(address, binary.BigEndian.Uint16(k.register(e.RegProtoMin))).String()
	case *expr.Masq:
		return "masquerade"
	case *expr.Reject:
		if e.Type == unix.NFT_REJECT_TCP_RST {
			return "reset"
		}
		return "unreachable"
	case *expr.Lookup:
		if e.IsDestRegSet {
			return "goto"
		}
	}
	return ""
}
