package proxy

import (
	"flag"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
)

func loadBalancer(name string, created int64, hostnames ...string) corev1.Service {
	service := corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(created, 0)},
		Spec: corev1.ServiceSpec{
			Type:  corev1.ServiceTypeLoadBalancer,
			Ports: []corev1.ServicePort{{Name: "rest-api", Port: 443, Protocol: corev1.ProtocolTCP}},
		},
	}
	for _, hostname := range hostnames {
		service.Status.LoadBalancer.Ingress = append(service.Status.LoadBalancer.Ingress, corev1.LoadBalancerIngress{Hostname: hostname})
	}
	return service
}

func TestChoose(t *testing.T) {
	internal, udp := loadBalancer("a", 1, "loser"), loadBalancer("a", 1, "loser")
	internal.Spec.Type = corev1.ServiceTypeClusterIP
	udp.Spec.Ports[0].Protocol = corev1.ProtocolUDP
	want := v1alpha1.ProxyEndpoints{
		Addresses: []v1alpha1.ProxyAddress{{Hostname: "winner"}},
		Ports:     []v1alpha1.ProxyPort{{Name: "rest-api", Port: 443, Protocol: "TCP"}},
	}
	for name, loser := range map[string]corev1.Service{
		"newer":                 loadBalancer("a", 3, "loser"),
		"as old, later by name": loadBalancer("c", 2, "loser"),
		"no address":            loadBalancer("a", 1),
		"no TCP port":           udp,
		"no load balancer":      internal,
	} {
		if diff := cmp.Diff(want, choose([]corev1.Service{loser, loadBalancer("b", 2, "winner")})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestChoiceIsStable(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		var services []corev1.Service
		for i := range rapid.IntRange(1, 6).Draw(t, "count") {
			hostnames := rapid.SliceOfN(rapid.StringMatching(`[a-z]{3}`), 0, 3).Draw(t, "hostnames")
			service := loadBalancer(fmt.Sprint("name-", i/2), rapid.Int64Range(1, 3).Draw(t, "created"), hostnames...)
			service.Namespace = fmt.Sprint("namespace-", i%2)
			services = append(services, service)
		}
		chosen := choose(services)

		shuffled := rapid.Permutation(services).Draw(t, "order")
		for i := range shuffled {
			ingress := &shuffled[i].Status.LoadBalancer.Ingress
			*ingress = rapid.Permutation(*ingress).Draw(t, "ingress order")
		}
		if diff := cmp.Diff(chosen, choose(shuffled)); diff != "" {
			t.Fatalf("the order matters: %s", diff)
		}
		withNewcomer := choose(append(services, loadBalancer("a", 4, "newcomer")))
		if diff := cmp.Diff(chosen, withNewcomer); len(chosen.Addresses) > 0 && diff != "" {
			t.Fatalf("a newcomer displaced a proxy that works: %s", diff)
		}
	})
}
