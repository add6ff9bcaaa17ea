package portforward

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/seatrial/seatrial/internal/project/config"
)

func TestWhereAHostLeads(t *testing.T) {
	names := Names{Hosts: config.Hosts{"*.apps.test": config.FirstNode, "api.test": "shop/api"}}
	for host, want := range map[string]string{
		"web.shop.svc":                "service/shop/web:80",
		"Web.Shop.svc.cluster.local.": "service/shop/web:80",
		"db-0.db.shop.svc":            "service/shop/db:80 db-0",
		"api.test":                    "service/shop/api:80",
		"x.y.apps.test":               "node",
		"apps.test":                   "outside",
		"web.shop":                    "outside",
		"web.svc":                     "outside",
		"web.shop.svc.example.test":   "outside",
	} {
		to, hostname, isService := names.serviceFor(host, "80")
		got := strings.TrimSpace(to.String() + " " + hostname)
		if !names.Has(host) {
			got = "outside"
		} else if !isService {
			got = "node"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
}

func TestOwnerOfNodePort(t *testing.T) {
	service := &corev1.Service{ObjectMeta: inShop("web", nil), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{
		{Port: 80, NodePort: 30080, Protocol: corev1.ProtocolTCP},
		{Port: 53, NodePort: 30053, Protocol: corev1.ProtocolUDP},
	}}}
	client := fake.NewSimpleClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-1"}}, service, webPod("edge", true))
	for port, want := range map[int32]config.Destination{
		30080: {Kind: config.ToService, Namespace: "shop", Name: "web", Port: "80"},
		443:   {Kind: config.ToPod, Namespace: "shop", Name: "edge", Port: "8443"},
		30053: {},
		80:    {},
	} {
		if got, err := ownerOfNodePort(t.Context(), client, port); err != nil || got != want {
			t.Errorf("%d: got %v, %v, want %v", port, got, err, want)
		}
	}
	if _, err := ownerOfNodePort(t.Context(), fake.NewSimpleClientset(), 80); fmt.Sprint(err) != "the cluster has no node" {
		t.Errorf("got %v", err)
	}
}
