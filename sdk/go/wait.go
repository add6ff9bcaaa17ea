package seatrial

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// DefaultTimeout limits a wait whose context has no deadline.
	DefaultTimeout = time.Minute
	// pause is between reads, for a user who may not watch.
	pause = 100 * time.Millisecond
)

// Wait fills object with each state of the one that it names, until done
// returns true. The object need not exist yet.
func Wait(ctx context.Context, c client.WithWatch, object client.Object, done func() bool) error {
	return follow(ctx, c, object, func(current *unstructured.Unstructured) (bool, error) {
		if current == nil {
			return false, nil
		}
		reflect.ValueOf(object).Elem().SetZero()
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(current.Object, object)
		return err == nil && done(), err
	})
}

// WaitGone returns once the object does not exist.
func WaitGone(ctx context.Context, c client.WithWatch, object client.Object) error {
	return follow(ctx, c, object, func(current *unstructured.Unstructured) (bool, error) { return current == nil, nil })
}

// follow calls see with nil while there is no such object.
func follow(ctx context.Context, c client.WithWatch, object client.Object, see func(*unstructured.Unstructured) (bool, error)) error {
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	if _, limited := ctx.Deadline(); !limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, DefaultTimeout)
		defer cancel()
	}
	f := follower{client: c, key: client.ObjectKeyFromObject(object), see: see}
	f.empty.SetGroupVersionKind(kind)
	for {
		done, err := f.getAndWatch(ctx)
		switch {
		case done:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("waiting for %s %s: %w; %s", kind.Kind, f.key, ctx.Err(), f.describeLast())
		case err != nil:
			return fmt.Errorf("waiting for %s %s: %w", kind.Kind, f.key, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

type follower struct {
	client client.WithWatch
	key    client.ObjectKey
	empty  unstructured.Unstructured
	last   *unstructured.Unstructured
	see    func(*unstructured.Unstructured) (bool, error)
}

// getAndWatch returns false and no error when it should be called again.
func (f *follower) getAndWatch(ctx context.Context) (bool, error) {
	current := f.empty.DeepCopy()
	from := ""
	switch err := f.client.Get(ctx, f.key, current); {
	case apierrors.IsNotFound(err):
		f.last = nil
	case err != nil:
		return false, err
	default:
		f.last, from = current, current.GetResourceVersion()
	}
	if done, err := f.see(f.last); done || err != nil {
		return done, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(f.empty.GroupVersionKind())
	changes, err := f.client.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: from}},
		client.InNamespace(f.key.Namespace), client.MatchingFields{"metadata.name": f.key.Name})
	if err != nil {
		return false, nil //nolint:nilerr // Reading again will do.
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		changed, isObject := change.Object.(*unstructured.Unstructured)
		if !isObject || change.Type == watch.Error {
			break
		}
		if f.last = changed; change.Type == watch.Deleted {
			f.last = nil
		}
		if done, err := f.see(f.last); done || err != nil {
			return done, err
		}
	}
	return false, nil
}

func (f *follower) describeLast() string {
	if f.last == nil {
		return "it does not exist"
	}
	status, _ := json.Marshal(f.last.Object["status"])
	return "its last status was " + string(status)
}
