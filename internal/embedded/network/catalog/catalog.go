// Package catalog is the cache of Services and their EndpointSlices that the
// Service proxies and the DNS server share.
package catalog

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

const byService = "service"

// Catalog is a live view of the cluster's Services.
type Catalog struct {
	services, endpointSlices cache.SharedIndexInformer
}

// Start returns once the view is complete. It stays live until ctx ends.
func Start(ctx context.Context, client kubernetes.Interface) (*Catalog, error) {
	factory := informers.NewSharedInformerFactory(client, 0)
	c := &Catalog{
		services:       factory.Core().V1().Services().Informer(),
		endpointSlices: factory.Discovery().V1().EndpointSlices().Informer(),
	}
	err := c.endpointSlices.AddIndexers(cache.Indexers{byService: func(object any) ([]string, error) {
		return []string{serviceOf(object).String()}, nil
	}})
	if err != nil {
		return nil, err
	}
	factory.StartWithContext(ctx)
	return c, factory.WaitForCacheSyncWithContext(ctx).AsError()
}

// serviceOf returns the name of the Service that an informer's object belongs to.
func serviceOf(object any) cache.ObjectName {
	switch object := object.(type) {
	case cache.DeletedFinalStateUnknown:
		return serviceOf(object.Obj)
	case *discoveryv1.EndpointSlice:
		return cache.NewObjectName(object.Namespace, object.Labels[discoveryv1.LabelServiceName])
	case *corev1.Service:
		return cache.MetaObjectToName(object)
	}
	return cache.ObjectName{}
}

// OnChange calls changed for each Service, and again when it or its endpoints change.
func (c *Catalog) OnChange(changed func(cache.ObjectName)) error {
	notify := func(object any) { changed(serviceOf(object)) }
	handler := cache.ResourceEventHandlerFuncs{
		AddFunc:    notify,
		DeleteFunc: notify,
		// An EndpointSlice can move from one Service to another.
		UpdateFunc: func(before, after any) {
			notify(before)
			notify(after)
		},
	}
	if _, err := c.services.AddEventHandler(handler); err != nil {
		return err
	}
	_, err := c.endpointSlices.AddEventHandler(handler)
	return err
}

// Get returns a Service and its endpoints, or nil if there is no such Service.
func (c *Catalog) Get(name cache.ObjectName) (*corev1.Service, []*discoveryv1.EndpointSlice) {
	// A store in memory fails only for an index that does not exist.
	service, found, _ := c.services.GetStore().GetByKey(name.String())
	if !found {
		return nil, nil
	}
	endpointSlices, _ := c.endpointSlices.GetIndexer().ByIndex(byService, name.String())
	return service.(*corev1.Service), typed[*discoveryv1.EndpointSlice](endpointSlices)
}

// All returns every Service.
func (c *Catalog) All() []*corev1.Service {
	return typed[*corev1.Service](c.services.GetStore().List())
}

func typed[T any](objects []any) []T {
	result := make([]T, len(objects))
	for i, object := range objects {
		result[i] = object.(T)
	}
	return result
}
