// Package bench measures the operator on a running cluster.
package bench

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
)

const accounts = 500

// BenchmarkProxyChange times one change of the proxy's address, from the write
// to its Service until a watch has seen it in every account.
func BenchmarkProxyChange(b *testing.B) {
	c := connect(b)
	proxy := c.createLoadBalancer("proxy", "192.0.2.10", map[string]string{v1alpha1.ProxyLabel: ""})
	unrelated := c.createLoadBalancer("unrelated", "192.0.2.20", nil)
	c.createAccounts(accounts)
	c.awaitAll(accounts, realizedWith("192.0.2.10"))

	var writes, changes int
	var slowest time.Duration
	for b.Loop() {
		changes++
		address, start := fmt.Sprint("192.0.2.", 10+changes%2), time.Now()
		c.move(proxy, address)
		writes += c.awaitAll(accounts, realizedWith(address))
		slowest = max(slowest, time.Since(start))
	}

	c.move(unrelated, "192.0.2.21")
	stray := c.countWrites(max(5*time.Second, slowest))
	b.ReportMetric(slowest.Seconds(), "slowest-s")
	b.ReportMetric(float64(writes)/float64(changes), "writes/op")
	b.ReportMetric(float64(stray), "unrelated-writes")
	if stray > 0 {
		b.Errorf("a change to an unrelated Service caused %d writes to accounts", stray)
	}
}

func realizedWith(address string) func(v1alpha1.NSXServiceAccountStatus) bool {
	return func(status v1alpha1.NSXServiceAccountStatus) bool {
		addresses := status.ProxyEndpoints.Addresses
		return status.Phase == v1alpha1.PhaseRealized && len(addresses) == 1 && addresses[0].IP == address
	}
}

func (c *cluster) createLoadBalancer(name, address string, labels map[string]string) *corev1.Service {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: name, Labels: labels},
		Spec: corev1.ServiceSpec{
			Type:           corev1.ServiceTypeLoadBalancer,
			LoadBalancerIP: address,
			Ports:          []corev1.ServicePort{{Name: "rest-api", Port: 443}},
		},
	}
	must(c.b, c.Create(c.b.Context(), service))
	return service
}

func (c *cluster) move(service *corev1.Service, address string) {
	patch := client.MergeFrom(service.DeepCopy())
	service.Spec.LoadBalancerIP = address
	must(c.b, c.Patch(c.b.Context(), service, patch))
}
