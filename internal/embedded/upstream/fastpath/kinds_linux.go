package fastpath

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/cache"
	manager "k8s.io/kubernetes/cmd/kube-controller-manager/app"
)

const (
	// stockPeriod is how often upstream looks for new kinds.
	stockPeriod = 30 * time.Second
	// discoveryLag bounds how long discovery may take to show a change of a definition.
	discoveryLag = time.Second
)

var (
	crds        = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
)

// kinds is the cluster's discovery, which it asks again only when that may have changed.
type kinds struct {
	discovery.DiscoveryInterface
	apiServices cache.Store
	// changes has a value after a definition has changed.
	changes chan struct{}

	mu            sync.Mutex
	changed, read time.Time
	lists         []*metav1.APIResourceList
}

func followKinds(shared manager.ControllerContext) (*kinds, error) {
	client, err := shared.ClientBuilder.DiscoveryClient("generic-garbage-collector")
	if err != nil {
		return nil, err
	}
	k := &kinds{DiscoveryInterface: client, changes: make(chan struct{}, 1)}
	for _, resource := range []schema.GroupVersionResource{crds, apiServices} {
		informer, err := shared.ObjectOrMetadataInformerFactory.ForResource(resource)
		if err != nil {
			return nil, err
		}
		k.apiServices = informer.Informer().GetStore()
		_, err = informer.Informer().AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
			AddFunc: func(_ any, listed bool) {
				if !listed {
					k.noteChange()
				}
			},
			UpdateFunc: func(_, _ any) { k.noteChange() },
			DeleteFunc: func(any) { k.noteChange() },
		})
		if err != nil {
			return nil, err
		}
	}
	return k, nil
}

func (k *kinds) noteChange() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.changed = time.Now()
	select {
	case k.changes <- struct{}{}:
	default:
	}
}

// settled reports whether the last answer came long enough after the last change. The caller holds mu.
func (k *kinds) settled() bool { return k.read.Sub(k.changed) > discoveryLag && k.lists != nil }

// preferred returns each resource in its preferred version. With an error, the list may be partial.
func (k *kinds) preferred(fresh bool) ([]*metav1.APIResourceList, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !fresh && k.settled() {
		return k.lists, nil
	}
	k.read = time.Now()
	lists, err := k.ServerPreferredResources()
	if k.lists = lists; err != nil {
		k.lists = nil
	}
	return lists, err
}

// patientKinds holds back each answer until it may differ from the one before.
type patientKinds struct {
	*kinds
	ctx context.Context
}

func (p patientKinds) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	p.mu.Lock()
	pause := stockPeriod
	if p.read.IsZero() || time.Since(p.changed) < discoveryLag+collectorPause {
		pause = 0
	}
	p.mu.Unlock()
	select {
	case <-p.changes:
	case <-time.After(pause):
	case <-p.ctx.Done():
		return nil, errors.New("stopped")
	}
	return p.preferred(true)
}
