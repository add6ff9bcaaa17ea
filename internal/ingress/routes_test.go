package ingress

import (
	"fmt"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"pgregory.net/rapid"
)

// routeTo makes an Ingress whose Service is named after its rule.
func routeTo(host, path string, kind networkingv1.PathType) networkingv1.Ingress {
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: fmt.Sprint(host, path, " ", kind)}}
	paths := &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{Path: path, PathType: &kind, Backend: backend}}}
	rule := networkingv1.IngressRule{Host: host, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: paths}}
	return networkingv1.Ingress{Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{rule}}}
}

func withDefault(object networkingv1.Ingress, service string) networkingv1.Ingress {
	object.Spec.DefaultBackend = &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service}}
	return object
}

func TestTheClosestRouteWinsInAnyOrder(t *testing.T) {
	const prefix, exact = networkingv1.PathTypePrefix, networkingv1.PathTypeExact
	all := []networkingv1.Ingress{
		routeTo("a.test", "/", prefix), routeTo("a.test", "/x/", prefix), routeTo("a.test", "/x", exact), routeTo("a.test", "/x/y", prefix),
		routeTo("*.test", "/x/y/z", prefix), routeTo("", "/any", prefix),
		withDefault(networkingv1.Ingress{}, "default"),
	}
	rapid.Check(t, func(t *rapid.T) {
		shuffled := rapid.Permutation(all).Draw(t, "order")
		for asked, want := range map[string]string{
			"a.test/x": "a.test/x Exact", "a.test/x/": "a.test/x/ Prefix",
			"a.test/xy": "a.test/ Prefix", "a.test/x/y/z": "a.test/x/y Prefix",
			"b.test/x/y/z/": "*.test/x/y/z Prefix", "c.b.test/x/y/z": "default",
			"test/x/y/z": "default", "other/any/thing": "/any Prefix",
		} {
			host, path, _ := strings.Cut(asked, "/")
			if got, found := choose(shuffled, host, "/"+path); !found || got.backend.Service.Name != want {
				t.Fatalf("%s: got %v, want %s", asked, got.backend.Service, want)
			}
		}
	})
}

func TestDefaultBackends(t *testing.T) {
	own := withDefault(routeTo("a.test", "/x", networkingv1.PathTypePrefix), "own")
	other := withDefault(routeTo("b.test", "/x", networkingv1.PathTypePrefix), "other")
	older, newer := withDefault(networkingv1.Ingress{}, "older"), withDefault(networkingv1.Ingress{}, "newer")
	for want, all := range map[string][]networkingv1.Ingress{
		"own":   {other, older, own},
		"older": {other, older, newer},
		"other": {other},
	} {
		if got, found := choose(all, "a.test", "/"); !found || got.backend.Service.Name != want {
			t.Errorf("got %v, want %s", got.backend.Service, want)
		}
	}
}

func TestHasNoController(t *testing.T) {
	for _, c := range []struct {
		class, annotation string
		classes           []string
		want              bool
	}{
		{want: true},
		{class: "nginx", want: true},
		{class: "nginx", classes: []string{"traefik"}, want: true},
		{annotation: "nginx", classes: []string{"traefik"}, want: true},
		{class: "nginx", annotation: "other", classes: []string{"nginx"}},
		{annotation: "nginx", classes: []string{"nginx"}},
		{classes: []string{"nginx"}},
	} {
		var object networkingv1.Ingress
		object.Annotations = map[string]string{classAnnotation: c.annotation}
		if c.class != "" {
			object.Spec.IngressClassName = &c.class
		}
		if got := HasNoController(&object, c.classes); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestTheClosestCertificateWins(t *testing.T) {
	var object networkingv1.Ingress
	object.Spec.TLS = []networkingv1.IngressTLS{
		{SecretName: "any"},
		{SecretName: "wildcard", Hosts: []string{"*.test"}},
		{SecretName: "exact", Hosts: []string{"z.test", "a.test"}},
		{Hosts: []string{"b.test"}},
	}
	for host, want := range map[string]string{"a.test": "exact", "b.test": "wildcard", "c.b.test": "any"} {
		if got := certificateFor([]networkingv1.Ingress{object}, host); got.Name != want {
			t.Errorf("%s: got %s, want %s", host, got.Name, want)
		}
	}
}
