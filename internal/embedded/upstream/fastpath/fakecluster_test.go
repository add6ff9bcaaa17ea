package fastpath

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/kube-aggregator/pkg/controllers/autoregister"
)

// fakeCluster is for use within synctest.Test. It serves the core group itself.
type fakeCluster struct {
	*testing.T
	client    *fake.Clientset
	objects   *metadatafake.FakeMetadataClient
	informers informers.SharedInformerFactory
	all       informerfactory.InformerFactory
	resources *fakeResources
	discovery *Discovery
}

func newFakeCluster(t *testing.T, objects ...runtime.Object) *fakeCluster {
	c := &fakeCluster{
		T:         t,
		client:    fake.NewSimpleClientset(objects...),
		objects:   metadatafake.NewSimpleMetadataClient(metadatafake.NewTestScheme()),
		resources: &fakeResources{},
	}
	core := &metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{Name: "v1.", Labels: map[string]string{autoregister.AutoRegisterManagedLabel: "onstart"}},
	}
	c.must(c.objects.Tracker().Create(apiServices, core, ""))
	c.informers = informers.NewSharedInformerFactory(c.client, 0)
	c.all = informerfactory.NewInformerFactory(c.informers, metadatainformer.NewSharedInformerFactory(c.objects, 0))
	var err error
	c.discovery, err = NewDiscovery(c.resources, c.all)
	c.must(err)
	return c
}

func (c *fakeCluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *fakeCluster) startInformers() {
	c.all.Start(c.Context().Done())
	synctest.Wait()
}

// fakeResources answers discovery, with resources that are all namespaced.
type fakeResources struct {
	discovery.ServerResourcesInterface
	mu    sync.Mutex
	lists []*metav1.APIResourceList
	reads int
}

func (f *fakeResources) serve(groupVersion string, names ...string) {
	list := &metav1.APIResourceList{GroupVersion: groupVersion}
	for _, name := range names {
		verbs := []string{"delete", "deletecollection", "list", "watch"}
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: name, Namespaced: true, Verbs: verbs})
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lists = append(f.lists, list)
}

func (f *fakeResources) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reads++
	return slices.Clone(f.lists), nil
}
