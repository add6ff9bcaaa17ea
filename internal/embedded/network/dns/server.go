package dns

import (
	"net"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/project/config"
)

// maxAliases ends a loop of ExternalName Services.
const maxAliases = 8

// upstreamTimeout is below the 5 s after which clients ask again.
const upstreamTimeout = 4 * time.Second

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
	serve(packets, streams, resolver{services: services, hosts: hosts, upstream: upstream}, failed)
	return nil
}

func serve(packets net.PacketConn, streams net.Listener, handler dns.Handler, failed func(error)) {
	for _, server := range []*dns.Server{{PacketConn: packets, Handler: handler}, {Listener: streams, Handler: handler}} {
		go func() { failed(server.ActivateAndServe()) }()
	}
}

// resolver answers the queries of the cluster's pods.
type resolver struct {
	services Services
	hosts    func() config.Hosts
	// upstream is empty if the cluster has no egress.
	upstream string
}

// ServeDNS implements dns.Handler.
func (r resolver) ServeDNS(client dns.ResponseWriter, query *dns.Msg) {
	reply := r.answer(query)
	if client.LocalAddr().Network() == "udp" {
		reply.Truncate(datagramSize(query))
	}
	_ = client.WriteMsg(reply) // A client that is gone needs no answer.
}

func datagramSize(query *dns.Msg) int {
	if extension := query.IsEdns0(); extension != nil {
		return int(extension.UDPSize())
	}
	return dns.MinMsgSize
}

// answer replies to a query, following CNAMEs. The server has refused any query
// that does not have exactly one question.
func (r resolver) answer(query *dns.Msg) *dns.Msg {
	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative, reply.RecursionAvailable = true, true
	question := query.Question[0]
	name := question.Name
	for range maxAliases {
		found := r.lookup(name)
		if len(found) == 0 {
			r.answerUnknown(name, reply)
			break
		}
		for _, record := range found {
			if kind := record.Header().Rrtype; kind == question.Qtype || kind == dns.TypeCNAME {
				record.Header().Name = name // in the client's spelling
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

// lookup returns the records, of every type, that the cluster itself has for a name.
func (r resolver) lookup(name string) []dns.RR {
	if r.upstream != "" && strings.EqualFold(name, network.HostName+".") {
		return addressRecords(name, network.HostIP)
	}
	found := records(r.services, strings.ToLower(name))
	if len(found) > 0 || dns.IsSubDomain(origin, name) {
		return found
	}
	return hostRecords(r.hosts(), name)
}

// answerUnknown completes a reply for a name of which the cluster has no record.
func (r resolver) answerUnknown(name string, reply *dns.Msg) {
	if r.upstream != "" && !dns.IsSubDomain(origin, name) {
		r.forward(name, reply)
	} else if len(reply.Answer) == 0 {
		reply.Rcode = dns.RcodeNameError
	}
}

// forward completes a reply with upstream's answer for a name.
func (r resolver) forward(name string, reply *dns.Msg) {
	reply.Authoritative = false
	client := dns.Client{Timeout: upstreamTimeout}
	query := new(dns.Msg).SetQuestion(name, reply.Question[0].Qtype).SetEdns0(dns.DefaultMsgSize, false)
	response, _, err := client.Exchange(query, r.upstream)
	switch {
	case len(reply.Answer) > 0 && (err != nil || response.Rcode != dns.RcodeSuccess):
		// The CNAME is a valid answer, even if its target does not resolve.
	case err != nil:
		reply.Rcode = dns.RcodeServerFailure
	default:
		reply.Rcode = response.Rcode
		reply.Answer = append(reply.Answer, response.Answer...)
	}
}
