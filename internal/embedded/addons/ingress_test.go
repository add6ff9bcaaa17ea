package addons

import (
	"errors"
	"net"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func withIngress(t *testing.T) (*ingresses, *networkingv1.Ingress) {
	object := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	object.Annotations = map[string]string{"nginx.ingress.kubernetes.io/rewrite-target": "/", "example.com/owner": "me"}
	object.Spec.IngressClassName = new("nginx")
	g := &ingresses{addons: withFakeCluster(object), listeners: map[int]net.Listener{}}
	g.ListenOnNode = func(int) (net.Listener, error) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		return listener, nil
	}
	must(t, g.informers.Networking().V1().Ingresses().Informer().GetStore().Add(object))
	return g, object
}

func syncIngress(t *testing.T, g *ingresses, object *networkingv1.Ingress) *networkingv1.Ingress {
	t.Helper()
	must(t, g.sync(t.Context(), object))
	stored, err := g.client.NetworkingV1().Ingresses("shop").Get(t.Context(), "web", metav1.GetOptions{})
	must(t, err)
	return stored
}

func TestAnIngressIsServedUntilItsOwnControllerComes(t *testing.T) {
	g, object := withIngress(t)
	object = syncIngress(t, g, object)
	if got := object.Status.LoadBalancer.Ingress; len(got) != 1 || got[0].IP != "10.99.0.11" || len(g.listeners) != 2 {
		t.Fatalf("got the status %v and the ports %v", got, g.listeners)
	}
	want := "Warning NotEnforced the embedded cluster serves this without its nginx.ingress.kubernetes.io/rewrite-target"
	if got := takeEvents(g.addons); got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	class := &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: "nginx"}}
	must(t, g.informers.Networking().V1().IngressClasses().Informer().GetStore().Add(class))
	object.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "nginx"}}
	if got := syncIngress(t, g, object).Status.LoadBalancer.Ingress; len(got) != 1 || len(g.listeners) != 0 {
		t.Errorf("with the controller's own address: got the status %v and the ports %v", got, g.listeners)
	}
	object.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: ingressManager}}
	if got := syncIngress(t, g, object).Status.LoadBalancer.Ingress; len(got) != 0 {
		t.Errorf("our address stays: %v", got)
	}
}

func TestATakenPortIsReportedOnTheIngress(t *testing.T) {
	g, object := withIngress(t)
	taken := errors.New("address in use")
	g.ListenOnNode = func(int) (net.Listener, error) { return nil, taken }
	if err := g.sync(t.Context(), object); !errors.Is(err, taken) {
		t.Errorf("got %v, want the error, so that it is tried again", err)
	}
	want := "Warning PortTaken the embedded cluster cannot serve this on its first node: address in use"
	if got := takeEvents(g.addons); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
