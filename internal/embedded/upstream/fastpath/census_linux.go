package fastpath

import (
	"context"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
)

// Census is an admission plugin that notes which resources each namespace has ever
// held. It must come first, so that it counts a creation before any other plugin
// has let that in.
type Census struct {
	mu         sync.Mutex
	namespaces map[string]*holdings
}

type holdings struct {
	resources map[schema.GroupResource]bool
	// arriving counts the requests that may yet store an object.
	arriving int
}

// Handles takes updates too, since one may create.
func (*Census) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

// Admit refuses nothing.
func (c *Census) Admit(ctx context.Context, asked admission.Attributes, _ admission.ObjectInterfaces) error {
	resource := asked.GetResource().GroupResource()
	if asked.GetNamespace() == "" || asked.GetSubresource() != "" || resource == (schema.GroupResource{Resource: "namespaces"}) {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.namespaces[asked.GetNamespace()]
	if held == nil {
		if held = (&holdings{resources: map[schema.GroupResource]bool{}}); c.namespaces == nil {
			c.namespaces = map[string]*holdings{}
		}
		c.namespaces[asked.GetNamespace()] = held
	}
	if held.resources[resource] = true; asked.GetOperation() == admission.Create {
		held.arriving++
		context.AfterFunc(ctx, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			held.arriving--
		})
	}
	return nil
}

// of returns a namespace's resources, and whether no creation is under way in it.
func (c *Census) of(namespace string) (resources map[schema.GroupResource]bool, complete bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held := c.namespaces[namespace]; held != nil {
		return maps.Clone(held.resources), held.arriving == 0
	}
	return nil, true
}
