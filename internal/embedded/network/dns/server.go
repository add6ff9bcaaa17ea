package dns

import (
	"net"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/project/config"
)

// longestAliasChain ends a loop of ExternalName Services.
const longestAliasChain = 8

// upstreamLimit is below the 5 s after which clients ask again.
const upstreamLimit = 4 * time.Second

// Serve answers on address, over UDP and TCP, from when it returns until the
// process ends. Names that are neither the cluster's nor among hosts go to
// upstream, unless that is empty. If serving fails, it calls failed.
func Serve(address, upstream string, services Services, hosts func() config.Hosts, failed func(error)) error {
	packets, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	streams, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	handler := dns.HandlerFunc(func(client dns.ResponseWriter, query *dns.Msg) {
		reply := answer(services, hosts, upstream, query)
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
func answer(services Services, hosts func() config.Hosts, upstream string, query *dns.Msg) *dns.Msg {
	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative, reply.RecursionAvailable = true, true
	question := query.Question[0]
	name := question.Name
	for range longestAliasChain {
		found := records(services, strings.ToLower(name))
		if upstream != "" && strings.EqualFold(name, network.HostName+".") {
			found = addressRecords(name, network.HostIP)
		}
		if len(found) == 0 && !dns.IsSubDomain(origin, name) {
			found = hostRecords(hosts(), name)
		}
		if len(found) == 0 {
			if upstream != "" && !dns.IsSubDomain(origin, name) {
				return forward(upstream, name, reply)
			}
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

// forward completes a reply with what upstream knows of a name.
func forward(upstream, name string, reply *dns.Msg) *dns.Msg {
	reply.Authoritative = false
	client := dns.Client{Timeout: upstreamLimit}
	outside, _, err := client.Exchange(new(dns.Msg).SetQuestion(name, reply.Question[0].Qtype).SetEdns0(dns.DefaultMsgSize, false), upstream)
	switch {
	case len(reply.Answer) > 0 && (err != nil || outside.Rcode != dns.RcodeSuccess):
		// The alias stands, even if it leads nowhere.
	case err != nil:
		reply.Rcode = dns.RcodeServerFailure
	default:
		reply.Rcode, reply.Answer = outside.Rcode, append(reply.Answer, outside.Answer...)
	}
	return reply
}
