package catalog

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
)

func service(namespace, name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func sliceOf(namespace, service, name string) *discoveryv1.EndpointSlice {
	labels := map[string]string{discoveryv1.LabelServiceName: service}
	return &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}}
}

func startWithFakeCluster(t *testing.T) *Catalog {
	t.Helper()
	catalog, err := Start(t.Context(), fake.NewSimpleClientset(
		service("shop", "web"), sliceOf("shop", "web", "web-1"), sliceOf("shop", "web", "web-2"),
		service("other", "web"), sliceOf("other", "web", "web-3"),
		sliceOf("shop", "gone", "gone-1"),
	))
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestAServiceComesWithItsOwnSlices(t *testing.T) {
	catalog := startWithFakeCluster(t)
	found, endpointSlices := catalog.Get(cache.NewObjectName("shop", "web"))
	var names []string
	for _, slice := range endpointSlices {
		names = append(names, slice.Name)
	}
	slices.Sort(names)
	if found == nil || found.Namespace != "shop" || !slices.Equal(names, []string{"web-1", "web-2"}) {
		t.Errorf("got %v with the slices %v", found, names)
	}
	if found, endpointSlices := catalog.Get(cache.NewObjectName("shop", "gone")); found != nil || endpointSlices != nil {
		t.Errorf("a slice without a Service gives %v and %v", found, endpointSlices)
	}
	if got := len(catalog.All()); got != 2 {
		t.Errorf("got %d Services, want 2", got)
	}
}

func TestOnChangeNamesTheServiceOfEachObject(t *testing.T) {
	want := []string{"other/web", "other/web", "shop/gone", "shop/web", "shop/web", "shop/web"}
	changes := make(chan string, len(want))
	if err := startWithFakeCluster(t).OnChange(func(name cache.ObjectName) { changes <- name.String() }); err != nil {
		t.Fatal(err)
	}
	var got []string
	for range want {
		got = append(got, <-changes)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAMissedDeletionNamesItsService(t *testing.T) {
	got := serviceOf(cache.DeletedFinalStateUnknown{Key: "shop/web-1", Obj: sliceOf("shop", "web", "web-1")})
	if got.String() != "shop/web" {
		t.Errorf("got %s, want shop/web", got)
	}
}
