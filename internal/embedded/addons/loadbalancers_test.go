package addons

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type balancerFixture struct {
	*balancers
	t *testing.T
	// requeued says that every Service was queued again.
	requeued bool
}

func newBalancerFixture(t *testing.T) *balancerFixture {
	f := &balancerFixture{balancers: newBalancers(withFakeCluster()), t: t}
	f.enqueueAll = func() { f.requeued = true }
	return f
}

// change creates or changes a Service, syncs it, and expects an address in its status.
func (f *balancerFixture) change(name string, change func(*corev1.Service), want string) {
	f.t.Helper()
	ctx, services := f.t.Context(), f.client.CoreV1().Services("shop")
	service, err := services.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		service = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
		service.Spec.Type = corev1.ServiceTypeLoadBalancer
		service, err = services.Create(ctx, service, metav1.CreateOptions{})
	}
	must(f.t, err)
	change(service)
	_, err = services.Update(ctx, service, metav1.UpdateOptions{})
	must(f.t, err)
	must(f.t, f.informers.Core().V1().Services().Informer().GetStore().Add(service))
	must(f.t, f.sync(ctx, service))
	service, err = services.Get(ctx, name, metav1.GetOptions{})
	must(f.t, err)
	var got string
	for _, published := range service.Status.LoadBalancer.Ingress {
		got += published.IP
	}
	if got != want {
		f.t.Errorf("%s has the address %q, want %q", name, got, want)
	}
}

func asItIs(*corev1.Service) {}

func askingFor(address string) func(*corev1.Service) {
	return func(s *corev1.Service) { s.Spec.LoadBalancerIP = address }
}

func TestEachBalancerGetsAndKeepsAFreeAddress(t *testing.T) {
	f := newBalancerFixture(t)
	f.change("a", asItIs, "10.97.0.1")
	f.change("b", askingFor("10.97.0.2"), "10.97.0.2")
	f.change("c", asItIs, "10.97.0.3")
	f.requeued = false
	f.change("a", asItIs, "10.97.0.1")
	if f.requeued {
		t.Error("a sync that changed nothing queued every Service, which would never end")
	}
	f.change("a", askingFor("192.0.2.1"), "192.0.2.1")
	f.change("classed", func(s *corev1.Service) { s.Spec.LoadBalancerClass = new("example.com/own") }, "")
	f.change("plain", func(s *corev1.Service) { s.Spec.Type = corev1.ServiceTypeClusterIP }, "")
}

func TestABalancerWaitsForAnAddressThatIsTaken(t *testing.T) {
	f := newBalancerFixture(t)
	f.change("a", asItIs, "10.97.0.1")
	f.change("b", askingFor("10.97.0.1"), "")
	if got, want := takeEvents(f.addons), "Warning AllocationFailed loadBalancerIP 10.97.0.1 is taken by the Service shop/a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	f.requeued = false
	f.change("a", func(s *corev1.Service) { *s = corev1.Service{ObjectMeta: s.ObjectMeta} }, "")
	if !f.requeued {
		t.Error("the freed address did not queue the Service that waits")
	}
	f.change("b", asItIs, "10.97.0.1")
}

func TestAnUnusableAddressIsRefused(t *testing.T) {
	for _, address := range []string{"text", "2001:db8::1", "127.0.0.1", "10.96.0.1", "10.99.0.11", "10.244.0.2"} {
		f := newBalancerFixture(t)
		f.change("a", asItIs, "10.97.0.1")
		f.change("a", askingFor(address), "")
		if got := takeEvents(f.addons); !strings.Contains(got, "must be an IPv4 address that the cluster does not use") {
			t.Errorf("%s: got the events %q", address, got)
		}
	}
}

func TestAnAddressThatATestWroteStays(t *testing.T) {
	f := newBalancerFixture(t)
	f.change("a", asItIs, "10.97.0.1")
	f.change("a", func(s *corev1.Service) { s.Status.LoadBalancer.Ingress[0].IP = "192.0.2.9" }, "192.0.2.9")
}
