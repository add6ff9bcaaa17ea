package portforward

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/seatrial/seatrial/internal/project/config"
)

func inShop(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: labels}
}

func webPod(name string, ready bool) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: inShop(name, map[string]string{"app": "web"})}
	port := corev1.ContainerPort{Name: "https", ContainerPort: 8443, HostPort: 443, Protocol: corev1.ProtocolTCP}
	pod.Spec.Containers = []corev1.Container{{Ports: []corev1.ContainerPort{port}}}
	if ready {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	return pod
}

// sliceFor lists the pods web-0 and web-1, which are ready, and web-2, which is not. Only web-0 has a host name.
func sliceFor(service string) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: inShop(service, map[string]string{discoveryv1.LabelServiceName: service}),
		Ports:      []discoveryv1.EndpointPort{{Name: new("dns"), Port: new(int32(5353))}, {Name: new("http"), Port: new(int32(8080))}},
	}
	for i := range 3 {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
			Addresses:  []string{fmt.Sprint("192.0.2.", i)},
			TargetRef:  &corev1.ObjectReference{Kind: "Pod", Name: fmt.Sprint("web-", i)},
			Conditions: discoveryv1.EndpointConditions{Ready: new(i < 2)},
		})
	}
	slice.Endpoints[0].Hostname = new("first")
	return slice
}

func fakeShop() *fake.Clientset {
	ports := []corev1.ServicePort{
		{Name: "http", Port: 80, Protocol: corev1.ProtocolTCP},
		{Name: "admin", Port: 81, Protocol: corev1.ProtocolTCP},
		{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP},
	}
	terminating, other := webPod("terminating", true), webPod("other", true)
	terminating.DeletionTimestamp = &metav1.Time{}
	other.Labels = nil
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
	external := corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "db.invalid"}
	return fake.NewSimpleClientset(
		&corev1.Service{ObjectMeta: inShop("web", nil), Spec: corev1.ServiceSpec{Ports: ports}}, sliceFor("web"),
		&corev1.Service{ObjectMeta: inShop("headless", nil), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Ports: ports}},
		sliceFor("headless"),
		&corev1.Service{ObjectMeta: inShop("alias", nil), Spec: external},
		&appsv1.Deployment{ObjectMeta: inShop("web", nil), Spec: appsv1.DeploymentSpec{Selector: selector}},
		webPod("ready", true), webPod("unready", false), terminating, other,
	)
}

func parse(t *testing.T, text string) config.Destination {
	t.Helper()
	to, err := config.ParseDestination(text)
	if err != nil {
		t.Fatal(err)
	}
	return to
}

func TestReadyEndpoints(t *testing.T) {
	client := fakeShop()
	for _, c := range []struct{ to, hostname, want string }{
		{"shop/web:80", "", "shop/web-0:8080 shop/web-1:8080"},
		{"shop/web:http", "", "shop/web-0:8080 shop/web-1:8080"},
		{"shop/headless:9000", "", "shop/web-0:9000 shop/web-1:9000"},
		{"shop/headless:http", "first", "shop/web-0:8080"},
		{"shop/headless:80", "192-0-2-1", "shop/web-1:80"},
		{"shop/headless:80", "192-0-2-2", ""},
		{"deployment/shop/web:https", "", "shop/ready:8443"},
		{"deployment/shop/web:9000", "", "shop/ready:9000"},
		{"deployment/shop/web:unknown", "", ""},
	} {
		endpoints, err := readyEndpoints(t.Context(), client, parse(t, c.to), c.hostname)
		var got []string
		for _, endpoint := range endpoints {
			got = append(got, fmt.Sprint(endpoint.Pod, ":", endpoint.Port))
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestResolveSaysWhyThereIsNoEndpoint(t *testing.T) {
	client := fakeShop()
	for to, want := range map[string]string{
		"service/shop/web:53":     "it has no such TCP port; it has: 80 http, 81 admin",
		"service/shop/web:admin":  "no pod of it is ready with that port",
		"service/shop/alias:80":   "it is only another name for db.invalid; use that",
		"service/shop/missing:80": `services "missing" not found`,
	} {
		if _, err := Resolve(t.Context(), client, parse(t, to), ""); fmt.Sprint(err) != to+": "+want {
			t.Errorf("%s: got %v, want %s", to, err, want)
		}
	}
}
