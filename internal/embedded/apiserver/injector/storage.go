package injector

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/stores"
)

// Storage returns next, with stores that are traced and have the faults.
func (i *Injector) Storage(next generic.RESTOptionsGetter) generic.RESTOptionsGetter {
	return stores.Wrap(next, func(inner storage.Interface, from stores.Origin) (storage.Interface, func()) {
		return &store{Interface: inner, injector: i, groupResource: from.Config.GroupResource, newObject: from.NewObject}, func() {}
	})
}

type store struct {
	storage.Interface
	injector      *Injector
	groupResource schema.GroupResource
	newObject     func() runtime.Object
}

func (s *store) resource() string { return s.groupResource.String() }

// traces leaves out all events but the operator's, which show when it declines a change.
func (s *store) traces(r *request) bool {
	return r != nil && r.traced && (s.groupResource.Resource != "events" || r.actor == faults.Operator)
}

func (s *store) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	r := requestOf(ctx)
	if !s.traces(r) {
		return s.Interface.Create(ctx, key, object, out, ttl)
	}
	if err := s.failIfAimedAt(ctx, r, key, object); err != nil {
		return err
	}
	if err := s.Interface.Create(ctx, key, object, out, ttl); err != nil {
		return err
	}
	s.record(r, nil, out, out)
	return nil
}

func (s *store) GuaranteedUpdate(
	ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, cached runtime.Object,
) error {
	r := requestOf(ctx)
	if !s.traces(r) {
		return s.Interface.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions, update, cached)
	}
	var before runtime.Object
	var revision uint64
	observed := func(old runtime.Object, response storage.ResponseMeta) (runtime.Object, *uint64, error) {
		before, revision = nil, response.ResourceVersion
		if revision != 0 {
			before = old.DeepCopyObject() // A deletion changes the old object in place.
		}
		object, ttl, err := update(old, response)
		if err != nil || r.actor != faults.Operator || equality.Semantic.DeepEqual(before, object) {
			return object, ttl, err
		}
		return object, ttl, s.failIfAimedAt(ctx, r, key, object)
	}
	if err := s.Interface.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions, observed, cached); err != nil {
		return err
	}
	if s.revisionOf(out) != revision {
		s.record(r, before, out, out)
	}
	return nil
}

func (s *store) Delete(
	ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, cached runtime.Object, options storage.DeleteOptions,
) error {
	r := requestOf(ctx)
	if !s.traces(r) {
		return s.Interface.Delete(ctx, key, out, preconditions, validate, cached, options)
	}
	validateOrFail := func(ctx context.Context, object runtime.Object) error {
		if err := validate(ctx, object); err != nil {
			return err
		}
		return s.failIfAimedAt(ctx, r, key, object)
	}
	if err := s.Interface.Delete(ctx, key, out, preconditions, validateOrFail, cached, options); err != nil {
		return err
	}
	s.record(r, out, nil, out)
	return nil
}

// failIfAimedAt returns the error of a fault that keeps a write from taking effect.
func (s *store) failIfAimedAt(ctx context.Context, r *request, key string, object runtime.Object) error {
	if isLeaderLock(object) {
		return nil
	}
	name := nameOf(object)
	switch s.injector.faultFor(r, s.resource(), name).typeOrNone() {
	case faults.ServerError:
		s.injector.fire(r)
		return apierrors.NewInternalError(errors.New("etcdserver: leader changed"))
	case faults.Conflict:
		if s.injector.fire(r) != "" {
			if err := s.touch(ctx, key); err != nil {
				return err
			}
		}
		const message = "the object has been modified; please apply your changes to the latest version and try again"
		return apierrors.NewConflict(s.groupResource, name, errors.New(message))
	}
	return nil
}

// touch gives an object a new version, and so its watchers an event. An operator may
// rightly rely on that event after a conflict. No field changes that it could pass on.
func (s *store) touch(ctx context.Context, key string) error {
	update := func(object runtime.Object, _ storage.ResponseMeta) (runtime.Object, *uint64, error) {
		metadata, err := meta.Accessor(object)
		if err != nil {
			return nil, nil, err
		}
		entries := metadata.GetManagedFields()
		if len(entries) > 0 && entries[0].Time != nil {
			entries[0].Time = new(metav1.NewTime(entries[0].Time.Add(-time.Second)))
		}
		metadata.SetManagedFields(entries)
		return object, nil, nil
	}
	return s.Interface.GuaranteedUpdate(ctx, key, s.newObject(), false, nil, update, nil)
}

// record takes the object that the store has returned as latest.
func (s *store) record(r *request, before, after, latest runtime.Object) {
	if isLeaderLock(latest) {
		return
	}
	change := faults.Change{
		Actor: r.actor, Verb: r.verb, Resource: s.resource(), Subresource: r.subresource, IsPatch: r.isPatch,
		Before: fieldsOf(before, s.groupResource.Group), After: fieldsOf(after, s.groupResource.Group),
		ResourceVersion: s.revisionOf(latest),
	}
	if before == nil {
		change.Submitted = r.submitted
	}
	// A Service's request also writes the record of its address, which is nobody's doing but the server's.
	if r.resource != change.Resource {
		change.Actor, change.Submitted = faults.Cluster, nil
	}
	change.Continues = s.injector.hasChanged(r, change.Resource+"/"+nameOf(latest))
	change.Fault = s.injector.fire(r)
	s.injector.record(change)
}

// hasChanged reports whether it was called for this request and object before.
func (i *Injector) hasChanged(r *request, object string) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	known := r.changed.Has(object)
	r.changed.Insert(object)
	return known
}

func (s *store) revisionOf(object runtime.Object) uint64 {
	revision, _ := s.Versioner().ObjectResourceVersion(object) // It is zero for an object that is not stored.
	return revision
}

func nameOf(object runtime.Object) string {
	name, _ := meta.NewAccessor().Name(object) // The server's own records of addresses have none.
	return name
}
