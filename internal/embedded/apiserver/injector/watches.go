package injector

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/api/faults"
)

// watchFault returns the fault that holds back a resource's events from a request's sender. The caller holds the lock.
func (i *Injector) watchFault(r *request, resource string) *armedFault {
	fault := i.fault
	if fault == nil || fault.Resource != resource || r == nil || r.pod == "" || !i.accounts.Has(r.account) {
		return nil
	}
	if fault.Type != faults.MissedStates && fault.Type != faults.OldView {
		return nil
	}
	return fault
}

// oldView returns the version at which a list is to be answered, or "". Only the list
// that fills a cache is old: one that allows any version, or else a pod's first.
func (i *Injector) oldView(r *request, resource, askedFor string) string {
	i.mu.Lock()
	defer i.mu.Unlock()
	fault := i.watchFault(r, resource)
	if fault.typeOrNone() != faults.OldView || askedFor != "0" && fault.listed.Has(r.pod) {
		return ""
	}
	fault.listed.Insert(r.pod)
	fault.fired = true
	return fault.ResourceVersion
}

func (s *store) GetList(ctx context.Context, key string, options storage.ListOptions, list runtime.Object) error {
	if version := s.injector.oldView(requestOf(ctx), s.resource(), options.ResourceVersion); version != "" {
		options.ResourceVersion, options.ResourceVersionMatch = version, metav1.ResourceVersionMatchExact
		options.Predicate.Limit = 0
	}
	return s.Interface.GetList(ctx, key, options, list)
}

// Watch relays the watches of all pods, since the operator starts its own before anybody says who it is.
func (s *store) Watch(ctx context.Context, key string, options storage.ListOptions) (watch.Interface, error) {
	r := requestOf(ctx)
	if r == nil || r.pod == "" {
		return s.Interface.Watch(ctx, key, options)
	}
	holding := func() *armedFault {
		s.injector.mu.Lock()
		defer s.injector.mu.Unlock()
		return s.injector.watchFault(r, s.resource())
	}
	if ptr.Deref(options.SendInitialEvents, false) && options.Predicate.AllowWatchBookmarks && holding().typeOrNone() == faults.OldView {
		// Clients then fall back to a list, which can be old.
		return nil, apierrors.NewBadRequest("this server does not stream lists")
	}
	inner, err := s.Interface.Watch(ctx, key, options)
	if err != nil {
		return nil, err
	}
	events := make(chan watch.Event)
	relayed := watch.NewProxyWatcher(events)
	go func() {
		defer close(events)
		defer inner.Stop()
		s.injector.relay(inner.ResultChan(), events, relayed.StopChan(), holding)
	}()
	return relayed, nil
}

// relay passes events on until either side ends, but keeps them while a fault is holding.
func (i *Injector) relay(in <-chan watch.Event, out chan<- watch.Event, stopped <-chan struct{}, holding func() *armedFault) {
	var held []watch.Event
	var disarmed <-chan struct{}
	for {
		select {
		case <-stopped:
			return
		case <-disarmed:
		case event, open := <-in:
			if !open {
				return
			}
			fault := holding()
			if fault != nil && event.Type != watch.Error {
				held, disarmed = i.hold(held, event, fault), fault.disarmed
				continue
			}
			held = append(held, event)
		}
		for _, event := range held {
			select {
			case out <- event:
			case <-stopped:
				return
			}
		}
		held, disarmed = nil, nil
	}
}

// hold counts a fault as fired once it has hidden a state.
func (i *Injector) hold(held []watch.Event, event watch.Event, fault *armedFault) []watch.Event {
	if event.Type == watch.Bookmark {
		return held
	}
	merged := coalesce(held, event)
	i.mu.Lock()
	defer i.mu.Unlock()
	fault.fired = fault.fired || fault.Type == faults.MissedStates && len(merged) <= len(held)
	return merged
}

// coalesce adds an event, so that each object has only the one that a new list would give its watcher.
func coalesce(held []watch.Event, event watch.Event) []watch.Event {
	key := keyOf(event.Object)
	at := slices.IndexFunc(held, func(earlier watch.Event) bool { return keyOf(earlier.Object) == key })
	if at < 0 {
		return append(held, event)
	}
	wasUnknown := held[at].Type == watch.Added
	held = slices.Delete(held, at, at+1)
	switch {
	case wasUnknown && event.Type == watch.Deleted:
		return held
	case wasUnknown:
		event.Type = watch.Added
	case event.Type == watch.Added:
		event.Type = watch.Modified
	}
	return append(held, event)
}

func keyOf(object runtime.Object) string {
	namespace, _ := meta.NewAccessor().Namespace(object) // Only an error has no metadata, and none is held.
	return namespace + "/" + nameOf(object)
}
