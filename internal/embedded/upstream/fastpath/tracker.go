package fastpath

import (
	"context"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission"
)

// NamespaceTracker is an admission plugin that records which resources each namespace has
// held. It must be the first plugin, so that it counts a creation before any other
// has allowed it. The zero value is ready to use.
type NamespaceTracker struct {
	mu         sync.Mutex
	namespaces map[string]*trackedNamespace
}

type trackedNamespace struct {
	resources sets.Set[schema.GroupResource]
	// inFlight counts the requests that may still store a new object.
	inFlight int
	// admitted counts all requests.
	admitted int
}

// Handles takes updates too, since an update may create an object.
func (*NamespaceTracker) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

// Admit refuses nothing.
func (t *NamespaceTracker) Admit(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	name, resource := request.GetNamespace(), request.GetResource().GroupResource()
	if name == "" || request.GetSubresource() != "" || resource == (schema.GroupResource{Resource: "namespaces"}) {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.namespaces == nil {
		t.namespaces = map[string]*trackedNamespace{}
	}
	namespace := t.namespaces[name]
	if namespace == nil {
		namespace = &trackedNamespace{resources: sets.New[schema.GroupResource]()}
		t.namespaces[name] = namespace
	}
	namespace.resources.Insert(resource)
	namespace.admitted++
	if request.GetOperation() == admission.Create {
		namespace.inFlight++
		context.AfterFunc(ctx, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			namespace.inFlight--
		})
	}
	return nil
}

// resourcesIn returns a namespace's resources, and whether no creation is in flight in it.
func (t *NamespaceTracker) resourcesIn(name string) (sets.Set[schema.GroupResource], bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	namespace := t.namespaces[name]
	if namespace == nil {
		return nil, true
	}
	return namespace.resources.Clone(), namespace.inFlight == 0
}

func (t *NamespaceTracker) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.namespaces)
}

// forgetDeleted forgets the namespaces that are not among those that list finds. It keeps any
// that is written to meanwhile, since a new namespace may have taken the name.
func (t *NamespaceTracker) forgetDeleted(list func() (sets.Set[string], error)) error {
	t.mu.Lock()
	quiet := map[string]int{}
	for name, namespace := range t.namespaces {
		if namespace.inFlight == 0 {
			quiet[name] = namespace.admitted
		}
	}
	t.mu.Unlock()
	existing, err := list()
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.namespaces, func(name string, namespace *trackedNamespace) bool {
		return !existing.Has(name) && quiet[name] == namespace.admitted
	})
	return nil
}
