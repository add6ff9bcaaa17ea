package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
)

// mappingCache holds the kinds of each group version that was asked for.
type mappingCache struct {
	mu    sync.Mutex
	kinds map[schema.GroupVersion]map[string]*meta.RESTMapping
}

func (c *mappingCache) get(gvk schema.GroupVersionKind) *meta.RESTMapping {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kinds[gvk.GroupVersion()][gvk.Kind]
}

func (c *mappingCache) put(gv schema.GroupVersion, kinds map[string]*meta.RESTMapping) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kinds == nil {
		c.kinds = map[schema.GroupVersion]map[string]*meta.RESTMapping{}
	}
	c.kinds[gv] = kinds
}

// Mapping finds the resource and scope of a kind. A kind that is not in the
// cache is looked up afresh; if the cluster does not serve it, the error
// satisfies meta.IsNoMatchError.
func (c *Client) Mapping(ctx context.Context, gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	if mapping := c.mappings.get(gvk); mapping != nil {
		return mapping, nil
	}
	return c.FreshMapping(ctx, gvk)
}

// CurrentMapping is like Mapping, but notices a custom kind that has been redefined
// with another plural or scope. A kind that has been removed keeps its cached mapping.
func (c *Client) CurrentMapping(ctx context.Context, gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	cached := c.mappings.get(gvk)
	if cached == nil || scheme.Scheme.Recognizes(gvk) {
		return c.Mapping(ctx, gvk)
	}
	// After an error, the request for the object fails or is retried in its own way.
	kinds, _ := c.discover(ctx, gvk.GroupVersion())
	return cmp.Or(kinds[gvk.Kind], cached), nil
}

// FreshMapping is like Mapping, for a kind that may have been removed or redefined:
// it always asks the cluster, and updates the cache.
func (c *Client) FreshMapping(ctx context.Context, gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	kinds, err := c.discover(ctx, gvk.GroupVersion())
	if err != nil {
		return nil, fmt.Errorf("look up the kinds of %s: %w", gvk.GroupVersion(), err)
	}
	c.mappings.put(gvk.GroupVersion(), kinds)
	if mapping := kinds[gvk.Kind]; mapping != nil {
		return mapping, nil
	}
	return nil, &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
}

// FindKind maps a kind in the version that the cluster prefers. With anyGroup,
// kind.Group is ignored and the first group that has the kind is used.
func (c *Client) FindKind(ctx context.Context, kind schema.GroupKind, anyGroup bool) (*meta.RESTMapping, error) {
	lists, err := c.Typed.Discovery().ServerPreferredResourcesWithContext(ctx)
	if len(lists) == 0 && err != nil {
		return nil, fmt.Errorf("look up the cluster's kinds: %w", err)
	}
	for _, list := range lists {
		gv, _ := schema.ParseGroupVersion(list.GroupVersion)
		if mapping := mappingsOf(gv, list.APIResources)[kind.Kind]; mapping != nil && (anyGroup || gv.Group == kind.Group) {
			return mapping, nil
		}
	}
	// A version that did not answer may well have the kind, so it is asked directly.
	failed, _ := discovery.GroupDiscoveryFailedErrorGroups(err)
	for gv := range failed {
		if anyGroup || gv.Group != kind.Group {
			continue
		}
		if mapping, err := c.FreshMapping(ctx, gv.WithKind(kind.Kind)); !meta.IsNoMatchError(err) {
			return mapping, err
		}
	}
	return nil, &meta.NoKindMatchError{GroupKind: kind}
}

// KindsIn returns the kinds of a group version, as of the last look-up.
func (c *Client) KindsIn(gv schema.GroupVersion) []string {
	c.mappings.mu.Lock()
	defer c.mappings.mu.Unlock()
	return slices.Sorted(maps.Keys(c.mappings.kinds[gv]))
}

// discover asks for a single group version, so that a broken aggregated API in
// another group cannot slow it down.
func (c *Client) discover(ctx context.Context, gv schema.GroupVersion) (map[string]*meta.RESTMapping, error) {
	if gv.Version == "" {
		return nil, nil
	}
	request := c.Typed.Discovery().RESTClient().Get().AbsPath("/apis", gv.Group, gv.Version)
	if gv.Group == "" {
		request = request.AbsPath("/api", gv.Version)
	}
	body, err := request.SetHeader("Accept", "application/json").Do(ctx).Raw()
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var list metav1.APIResourceList
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	return mappingsOf(gv, list.APIResources), nil
}

func mappingsOf(gv schema.GroupVersion, resources []metav1.APIResource) map[string]*meta.RESTMapping {
	kinds := map[string]*meta.RESTMapping{}
	for _, resource := range resources {
		if strings.Contains(resource.Name, "/") {
			continue // a subresource
		}
		scope := meta.RESTScopeRoot
		if resource.Namespaced {
			scope = meta.RESTScopeNamespace
		}
		kinds[resource.Kind] = &meta.RESTMapping{
			Resource:         gv.WithResource(resource.Name),
			GroupVersionKind: gv.WithKind(resource.Kind),
			Scope:            scope,
		}
	}
	return kinds
}
