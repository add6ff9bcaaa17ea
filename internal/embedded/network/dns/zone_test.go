package dns

import (
	"strings"
	"testing"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/project/config"
)

// fakeServices has Services of the namespace "shop", by name.
type fakeServices map[string]fakeService

type fakeService struct {
	spec      corev1.ServiceSpec
	endpoints []discoveryv1.Endpoint
}

func (f fakeServices) Get(name cache.ObjectName) (*corev1.Service, []*discoveryv1.EndpointSlice) {
	found, exists := f[name.Name]
	if !exists || name.Namespace != "shop" {
		return nil, nil
	}
	slice := &discoveryv1.EndpointSlice{
		Endpoints: found.endpoints,
		Ports:     []discoveryv1.EndpointPort{{Name: new("sql"), Port: new(int32(5432))}},
	}
	meta := metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}
	return &corev1.Service{ObjectMeta: meta, Spec: found.spec}, []*discoveryv1.EndpointSlice{slice}
}

func (f fakeServices) All() []*corev1.Service {
	var all []*corev1.Service
	for name := range f {
		service, _ := f.Get(cache.NewObjectName("shop", name))
		all = append(all, service)
	}
	return all
}

func alias(target string) fakeService {
	return fakeService{spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: target}}
}

func shopResolver() resolver {
	services := fakeServices{
		"web": {
			spec: corev1.ServiceSpec{ClusterIP: "10.96.0.20", Ports: []corev1.ServicePort{
				{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80},
				{Name: "quic", Protocol: corev1.ProtocolUDP, Port: 443},
			}},
			endpoints: []discoveryv1.Endpoint{{Addresses: []string{"10.244.0.9"}}},
		},
		"db": {
			spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone},
			endpoints: []discoveryv1.Endpoint{
				{Addresses: []string{"10.244.0.2"}, Hostname: new("db-0")},
				{Addresses: []string{"10.244.0.3"}},
				{Addresses: []string{"10.244.0.4"}, Hostname: new("db-2"), Conditions: discoveryv1.EndpointConditions{Ready: new(false)}},
			},
		},
		"empty":    {spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}},
		"alias":    alias("web.shop.svc.cluster.local"),
		"outside":  alias("known.invalid"),
		"dangling": alias("unknown.invalid"),
		"loop":     alias("loop.shop.svc.cluster.local"),
	}
	hosts := config.Hosts{"*.apps.test": config.FirstNode, "api.test": "shop/web"}
	return resolver{services: services, hosts: func() config.Hosts { return hosts }}
}

// summary returns a reply's code, and the type and data of each answer. It shortens .shop.svc.cluster.local. to "@".
func summary(reply *dns.Msg) string {
	parts := []string{dns.RcodeToString[reply.Rcode]}
	for _, record := range reply.Answer {
		parts = append(parts, strings.Join(strings.Fields(record.String())[3:], " "))
	}
	return strings.ReplaceAll(strings.Join(parts, ", "), ".shop.svc.cluster.local.", "@")
}

// query parses "TYPE NAME", with "@" as in summary.
func query(text string) *dns.Msg {
	kind, name, _ := strings.Cut(text, " ")
	return new(dns.Msg).SetQuestion(strings.ReplaceAll(name, "@", ".shop.svc.cluster.local."), dns.StringToType[kind])
}

func checkAnswers(t *testing.T, r resolver, cases map[string]string) {
	t.Helper()
	for question, want := range cases {
		if got := summary(r.answer(query(question))); got != want {
			t.Errorf("%s: got %q, want %q", question, got, want)
		}
	}
}

func TestAServiceWithAClusterIP(t *testing.T) {
	checkAnswers(t, shopResolver(), map[string]string{
		"A web@":                       "NOERROR, A 10.96.0.20",
		"A 10-244-0-9.web@":            "NOERROR, A 10.244.0.9",
		"SRV _http._tcp.web@":          "NOERROR, SRV 0 100 80 web@",
		"SRV _quic._udp.web@":          "NOERROR, SRV 0 100 443 web@",
		"SRV _quic._tcp.web@":          "NXDOMAIN",
		"PTR 20.0.96.10.in-addr.arpa.": "NOERROR, PTR web@",
	})
}

func TestAHeadlessServiceHasItsReadyPods(t *testing.T) {
	checkAnswers(t, shopResolver(), map[string]string{
		"A db@":                        "NOERROR, A 10.244.0.2, A 10.244.0.3",
		"A db-0.db@":                   "NOERROR, A 10.244.0.2",
		"A 10-244-0-3.db@":             "NOERROR, A 10.244.0.3",
		"A db-2.db@":                   "NXDOMAIN",
		"A empty@":                     "NXDOMAIN",
		"SRV _sql._tcp.db@":            "NOERROR, SRV 0 100 5432 db-0.db@, SRV 0 100 5432 10-244-0-3.db@",
		"PTR 2.0.244.10.in-addr.arpa.": "NOERROR, PTR db-0.db@",
		"PTR 4.0.244.10.in-addr.arpa.": "NXDOMAIN",
	})
}

func TestAnExternalNameIsFollowed(t *testing.T) {
	checkAnswers(t, shopResolver(), map[string]string{
		"A alias@":     "NOERROR, CNAME web@, A 10.96.0.20",
		"CNAME alias@": "NOERROR, CNAME web@",
		"A outside@":   "NOERROR, CNAME known.invalid.",
		"A loop@":      "NOERROR" + strings.Repeat(", CNAME loop@", maxAliases),
	})
}

func TestPodAddressesAndHosts(t *testing.T) {
	checkAnswers(t, shopResolver(), map[string]string{
		"A 10-244-7-8.any.pod.cluster.local.":   "NOERROR, A 10.244.7.8",
		"A 10-244-7.any.pod.cluster.local.":     "NXDOMAIN",
		"A x.10-244-7-8.any.pod.cluster.local.": "NXDOMAIN",
		"A a.b.apps.test.":                      "NOERROR, A 10.99.0.11",
		"A api.test.":                           "NOERROR, CNAME web@, A 10.96.0.20",
		"A host.seatrial.internal.":             "NXDOMAIN", // without egress
	})
}

// A resolver that gets NXDOMAIN for AAAA may take the name for missing, and drop its A record.
func TestAMissingTypeIsNotAMissingName(t *testing.T) {
	checkAnswers(t, shopResolver(), map[string]string{
		"AAAA web@":                      "NOERROR",
		"AAAA db@":                       "NOERROR",
		"AAAA x.apps.test.":              "NOERROR",
		"AAAA missing@":                  "NXDOMAIN",
		"A web.other.svc.cluster.local.": "NXDOMAIN",
		"A web.svc.cluster.local.":       "NXDOMAIN",
		"A web.cluster.local.":           "NXDOMAIN",
		"A known.invalid.":               "NXDOMAIN",
	})
}

func TestAnAnswerKeepsTheSpellingOfTheQuestion(t *testing.T) {
	const name = "WEB.Shop.SVC.cluster.Local."
	reply := shopResolver().answer(query("A " + name))
	if len(reply.Answer) != 1 || reply.Answer[0].Header().Name != name || !reply.Authoritative {
		t.Errorf("got %v", reply)
	}
}
