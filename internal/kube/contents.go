package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const maxConcurrentLists = 8

// Stored is an object read from the cluster, with the resource that serves it.
type Stored struct {
	*unstructured.Unstructured
	Resource schema.GroupVersionResource
}

// Contents returns every object in a namespace except events, sorted by kind and
// name. A kind that cannot be listed, for example because its API is down, is left out.
func (c *Client) Contents(ctx context.Context, namespace string) ([]Stored, error) {
	resources, err := c.namespacedResources(ctx)
	if err != nil {
		return nil, err
	}
	found := make([][]Stored, len(resources))
	var group errgroup.Group
	group.SetLimit(maxConcurrentLists)
	for i, resource := range resources {
		group.Go(func() error {
			var err error
			found[i], err = c.listIfPossible(ctx, resource, namespace)
			return err
		})
	}
	err = group.Wait()
	contents := slices.Concat(found...)
	slices.SortStableFunc(contents, func(a, b Stored) int { return cmp.Compare(a.GetKind(), b.GetKind()) })
	return contents, err
}

// listIfPossible retries while the server is busy, and treats any other failure
// as an empty list. It fails only when ctx ends.
func (c *Client) listIfPossible(ctx context.Context, resource schema.GroupVersionResource, namespace string) ([]Stored, error) {
	var objects []Stored
	err := Poll(ctx, func() (bool, error) {
		list, err := c.watcher.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return !apierrors.IsTooManyRequests(err), ctx.Err()
		}
		for i := range list.Items {
			objects = append(objects, Stored{&list.Items[i], resource})
		}
		return true, ctx.Err()
	})
	return objects, err
}

func (c *Client) namespacedResources(ctx context.Context) ([]schema.GroupVersionResource, error) {
	lists, err := c.Typed.Discovery().ServerPreferredNamespacedResourcesWithContext(ctx)
	if len(lists) == 0 && err != nil {
		return nil, fmt.Errorf("look up the cluster's kinds: %w", err)
	}
	var resources []schema.GroupVersionResource
	for _, list := range lists {
		gv, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			isEvent := resource.Kind == "Event" && (gv.Group == "" || gv.Group == "events.k8s.io")
			if !isEvent && slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete") {
				resources = append(resources, gv.WithResource(resource.Name))
			}
		}
	}
	return resources, nil
}
