package dns

import (
	"net"
	"strings"

	"github.com/miekg/dns"
)

// longestAliasChain ends a loop of ExternalName Services.
const longestAliasChain = 8

// Serve answers on address, over UDP and TCP, from when it returns until the
// process ends. If serving fails, it calls failed.
func Serve(address string, services Services, failed func(error)) error {
	packets, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	streams, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	handler := dns.HandlerFunc(func(client dns.ResponseWriter, query *dns.Msg) {
		reply := answer(services, query)
		if client.LocalAddr().Network() == "udp" {
			reply.Truncate(datagramSize(query))
		}
		_ = client.WriteMsg(reply) // a client that is gone needs no answer
	})
	for _, server := range []*dns.Server{{PacketConn: packets, Handler: handler}, {Listener: streams, Handler: handler}} {
		go func() { failed(server.ActivateAndServe()) }()
	}
	return nil
}

func datagramSize(query *dns.Msg) int {
	if extension := query.IsEdns0(); extension != nil {
		return int(extension.UDPSize())
	}
	return dns.MinMsgSize
}

// answer replies to a query. The server has refused any without exactly one question.
func answer(services Services, query *dns.Msg) *dns.Msg {
	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative, reply.RecursionAvailable = true, true
	question := query.Question[0]
	name := question.Name
	for range longestAliasChain {
		found := records(services, strings.ToLower(name))
		if len(found) == 0 {
			if len(reply.Answer) == 0 {
				reply.Rcode = dns.RcodeNameError
			}
			break
		}
		for _, record := range found {
			if kind := record.Header().Rrtype; kind == question.Qtype || kind == dns.TypeCNAME {
				record.Header().Name = name
				reply.Answer = append(reply.Answer, record)
			}
		}
		alias, isAlias := found[0].(*dns.CNAME)
		if !isAlias || question.Qtype == dns.TypeCNAME {
			break
		}
		name = alias.Target
	}
	return reply
}
