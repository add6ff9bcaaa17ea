package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Query selects objects of one resource. An empty field selects everything;
// Namespace must be empty for a cluster-scoped resource.
type Query struct {
	Resource                        schema.GroupVersionResource
	Namespace, Name, Labels, Fields string
}

func (q Query) options() metav1.ListOptions {
	var terms []string
	if q.Name != "" {
		terms = append(terms, fields.OneTermEqualSelector("metadata.name", q.Name).String())
	}
	if q.Fields != "" {
		terms = append(terms, q.Fields)
	}
	return metav1.ListOptions{LabelSelector: q.Labels, FieldSelector: strings.Join(terms, ",")}
}

// Until calls done with the objects that match q, sorted by namespace and
// name, at first and after each change, until done returns true or an error.
// done must not modify the objects.
//
// It falls back to polling if the user may not watch, or may only get by name.
// A broken watch or an unreachable server is retried; a refusal, such as
// Forbidden, an unknown resource or a bad certificate, is returned. When ctx ends, Until
// returns context.Cause(ctx), wrapped in an *UnreadError if the last read had failed.
func (c *Client) Until(ctx context.Context, q Query, done func([]*unstructured.Unstructured) (bool, error)) error {
	if problems := rest.IsValidPathSegmentName(q.Namespace); len(problems) > 0 {
		return fmt.Errorf("invalid namespace %q: %s", q.Namespace, strings.Join(problems, "; "))
	}
	if problems := rest.IsValidPathSegmentName(q.Name); len(problems) > 0 {
		return fmt.Errorf("invalid name %q: %s", q.Name, strings.Join(problems, "; "))
	}
	f := follower{client: c.watcher.Resource(q.Resource).Namespace(q.Namespace), query: q, done: done}
	err := Poll(ctx, func() (bool, error) { return f.listAndWatch(ctx) })
	if f.lastFailure != nil && ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return &UnreadError{Cause: err, Last: f.lastFailure}
	}
	return err
}

// UnreadError says that a wait ended while its objects could not be read.
type UnreadError struct {
	// Cause is why the wait ended, and Last is how its last request failed.
	Cause, Last error
}

func (e *UnreadError) Error() string { return fmt.Sprintf("%v: %v", e.Cause, e.Last) }
func (e *UnreadError) Unwrap() error { return e.Cause }

// UntilTyped is Until for a kind whose Go type is T.
func UntilTyped[T any](ctx context.Context, c *Client, q Query, done func([]T) (bool, error)) error {
	return c.Until(ctx, q, func(found []*unstructured.Unstructured) (bool, error) {
		typed := make([]T, len(found))
		for i, object := range found {
			if err := k8sruntime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed[i]); err != nil {
				return false, err
			}
		}
		return done(typed)
	})
}

// AwaitExistence returns once an object matches q.
func (c *Client) AwaitExistence(ctx context.Context, q Query) error {
	return c.Until(ctx, q, func(found []*unstructured.Unstructured) (bool, error) { return len(found) > 0, nil })
}

// follower keeps a copy of the objects that match a query, much as a reflector does.
type follower struct {
	client  dynamic.ResourceInterface
	query   Query
	done    func([]*unstructured.Unstructured) (bool, error)
	objects map[string]*unstructured.Unstructured
	// lastFailure is the transient error of the last request, or nil after a success.
	lastFailure error
}

// listAndWatch returns false and no error when it should be called again.
func (f *follower) listAndWatch(ctx context.Context) (bool, error) {
	options := f.query.options()
	list, err := f.client.List(ctx, options)
	if f.query.Name != "" && (notAllowed(err) || apierrors.IsBadRequest(err)) {
		return f.get(ctx)
	}
	if f.query.Name != "" && apierrors.IsNotFound(err) {
		// An aggregated API may serve a resource by name only, and then has no path for a list.
		if _, getErr := f.client.Get(ctx, f.query.Name, metav1.GetOptions{}); !apierrors.IsNotFound(getErr) {
			return f.get(ctx)
		}
	}
	if err != nil {
		return false, f.unlessTransient(ctx, "list", err)
	}
	f.lastFailure = nil
	f.objects = make(map[string]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		f.objects[sortKey(&list.Items[i])] = &list.Items[i]
	}
	if finished, err := f.evaluate(); finished || err != nil {
		return finished, err
	}
	options.ResourceVersion = list.GetResourceVersion()
	changes, err := f.client.Watch(ctx, options)
	if notAllowed(err) {
		return false, nil
	}
	if err != nil {
		return false, f.unlessTransient(ctx, "watch", err)
	}
	defer changes.Stop()
	return f.follow(changes)
}

func notAllowed(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)
}

func (f *follower) get(ctx context.Context) (bool, error) {
	object, err := f.client.Get(ctx, f.query.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		f.lastFailure = nil
		return f.done(nil)
	case err != nil:
		return false, f.unlessTransient(ctx, "get", err)
	}
	f.lastFailure = nil
	return f.done([]*unstructured.Unstructured{object})
}

func (f *follower) follow(changes watch.Interface) (bool, error) {
	for change := range changes.ResultChan() {
		obj, isObject := change.Object.(*unstructured.Unstructured)
		switch {
		case change.Type == watch.Error || !isObject:
			return false, nil
		case change.Type == watch.Bookmark:
			continue
		case change.Type == watch.Deleted:
			delete(f.objects, sortKey(obj))
		default:
			f.objects[sortKey(obj)] = obj
		}
		if finished, err := f.evaluate(); finished || err != nil {
			return finished, err
		}
	}
	return false, nil
}

// evaluate calls done with the current objects.
func (f *follower) evaluate() (bool, error) {
	sorted := make([]*unstructured.Unstructured, 0, len(f.objects))
	for _, key := range slices.Sorted(maps.Keys(f.objects)) {
		// An aggregated API may ignore the field selector.
		if object := f.objects[key]; f.query.Name == "" || object.GetName() == f.query.Name {
			sorted = append(sorted, object)
		}
	}
	return f.done(sorted)
}

// sortKey separates with a NUL byte, so that the namespace "a" sorts before "a-b".
func sortKey(obj *unstructured.Unstructured) string {
	return obj.GetNamespace() + "\x00" + obj.GetName()
}

func (f *follower) unlessTransient(ctx context.Context, verb string, err error) error {
	failure := fmt.Errorf("%s %s: %w", verb, f.query.Resource.GroupResource(), err)
	if !Transient(err) {
		return failure
	}
	// After a watch that could not start, the list has still been read. And a request that ctx cut short says nothing.
	if verb != "watch" && ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
		f.lastFailure = failure
	}
	return nil
}

// Transient reports whether a request that failed with err may succeed if it is
// simply repeated: the server was unreachable, busy or at fault.
func Transient(err error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return false
	}
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return err != nil
	}
	code := status.Status().Code
	return code == http.StatusGone || code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
}
