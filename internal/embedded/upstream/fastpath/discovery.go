package fastpath

import (
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/cache"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/kube-aggregator/pkg/controllers/autoregister"
)

// discoveryLag bounds how long discovery may take to show a change of a CRD or an APIService.
const discoveryLag = time.Second

var (
	crds        = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
)

// Discovery knows the cluster's resources. It watches CRDs and APIServices to tell when they may have changed.
type Discovery struct {
	client      discovery.ServerResourcesInterface
	apiServices cache.Store
	// changes holds a value after a CRD or an APIService has changed.
	changes chan struct{}

	mu         sync.Mutex
	lastChange time.Time
	lastRead   time.Time
	// lists is nil unless the last read succeeded.
	lists []*metav1.APIResourceList
}

// NewDiscovery adds its informers to a factory that has not started.
func NewDiscovery(client discovery.ServerResourcesInterface, informers informerfactory.InformerFactory) (*Discovery, error) {
	d := &Discovery{client: client, changes: make(chan struct{}, 1)}
	if _, err := d.watch(informers, crds); err != nil {
		return nil, err
	}
	services, err := d.watch(informers, apiServices)
	if err != nil {
		return nil, err
	}
	d.apiServices = services
	return d, nil
}

func (d *Discovery) watch(informers informerfactory.InformerFactory, resource schema.GroupVersionResource) (cache.Store, error) {
	informer, err := informers.ForResource(resource)
	if err != nil {
		return nil, err
	}
	_, err = informer.Informer().AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(_ any, isInInitialList bool) {
			if !isInInitialList {
				d.noteChange()
			}
		},
		UpdateFunc: func(_, _ any) { d.noteChange() },
		DeleteFunc: func(any) { d.noteChange() },
	})
	if err != nil {
		return nil, err
	}
	return informer.Informer().GetStore(), nil
}

func (d *Discovery) noteChange() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastChange = time.Now()
	select {
	case d.changes <- struct{}{}:
	default:
	}
}

// needsAnotherLook reports whether the garbage collector's previous look may have come before discovery showed the last change.
func (d *Discovery) needsAnotherLook() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.lastRead.IsZero() || time.Since(d.lastChange) < discoveryLag+minSyncPeriod
}

// fresh returns each resource in its preferred version. With an error, the list may be partial.
func (d *Discovery) fresh() ([]*metav1.APIResourceList, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.readLocked()
}

// cached is fresh, but repeats the last answer if that came long enough after the last change.
func (d *Discovery) cached() ([]*metav1.APIResourceList, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lists != nil && d.lastRead.Sub(d.lastChange) > discoveryLag {
		return d.lists, nil
	}
	return d.readLocked()
}

func (d *Discovery) readLocked() ([]*metav1.APIResourceList, error) {
	d.lastRead, d.lists = time.Now(), nil
	lists, err := d.client.ServerPreferredResources()
	if err != nil {
		return lists, err
	}
	d.lists = lists
	return lists, nil
}

// namespacedResources returns those that a namespace can hold: the tracked ones, and all
// that aggregated API servers serve, since their objects do not pass our admission.
func (d *Discovery) namespacedResources(tracked sets.Set[schema.GroupResource]) ([]*metav1.APIResourceList, error) {
	lists, err := d.cached()
	if err != nil {
		return nil, err
	}
	// On a starved machine, discovery may have shown a new CRD later than discoveryLag allows for.
	if !listsAll(lists, tracked) {
		if lists, err = d.fresh(); err != nil {
			return nil, err
		}
	}
	var kept []*metav1.APIResourceList
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		isLocal := d.isServedLocally(version)
		resources := slices.DeleteFunc(slices.Clone(list.APIResources), func(resource metav1.APIResource) bool {
			isTracked := tracked.Has(version.WithResource(resource.Name).GroupResource())
			return !resource.Namespaced || isLocal && !isTracked
		})
		kept = append(kept, &metav1.APIResourceList{GroupVersion: list.GroupVersion, APIResources: resources})
	}
	return kept, nil
}

func listsAll(lists []*metav1.APIResourceList, resources sets.Set[schema.GroupResource]) bool {
	missing := resources.Clone()
	for _, list := range lists {
		group := schema.FromAPIVersionAndKind(list.GroupVersion, "").Group
		for _, resource := range list.APIResources {
			missing.Delete(schema.GroupResource{Group: group, Resource: resource.Name})
		}
	}
	return missing.Len() == 0
}

func (d *Discovery) isServedLocally(version schema.GroupVersion) bool {
	service, found, _ := d.apiServices.GetByKey(version.Version + "." + version.Group) // An informer's store never fails.
	return found && service.(metav1.Object).GetLabels()[autoregister.AutoRegisterManagedLabel] != ""
}
