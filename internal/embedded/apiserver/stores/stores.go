// Package stores lets an interceptor wrap the store of each resource.
package stores

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
)

// Origin is what a store was made from.
type Origin struct {
	Config             *storagebackend.ConfigForResource
	Prefix             string
	NewObject, NewList func() runtime.Object
}

// Wrapper returns a store in the place of inner, and a function that is called before inner is destroyed.
type Wrapper func(inner storage.Interface, from Origin) (outer storage.Interface, destroy func())

// Wrap returns next, with each store that it makes wrapped.
func Wrap(next generic.RESTOptionsGetter, wrap Wrapper) generic.RESTOptionsGetter {
	return wrappingOptions{next: next, wrap: wrap}
}

type wrappingOptions struct {
	next generic.RESTOptionsGetter
	wrap Wrapper
}

func (w wrappingOptions) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := w.next.GetRESTOptions(resource, example)
	if err != nil {
		return options, err
	}
	newInner := options.Decorator
	options.Decorator = func(
		config *storagebackend.ConfigForResource, prefix string, key func(runtime.Object) (string, error),
		newObject, newList func() runtime.Object, attributes storage.AttrFunc, trigger storage.IndexerFuncs, indexers *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		inner, destroyInner, err := newInner(config, prefix, key, newObject, newList, attributes, trigger, indexers)
		if err != nil {
			return nil, nil, err
		}
		outer, destroyOuter := w.wrap(inner, Origin{Config: config, Prefix: prefix, NewObject: newObject, NewList: newList})
		destroy := func() {
			destroyOuter()
			destroyInner()
		}
		return outer, destroy, nil
	}
	return options, nil
}
