package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/applier"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	fieldManager = applier.Manager
	// An operator may create its CRDs at any time, so only a kind that looks
	// like a slip is given up on early.
	misspeltKindGrace = 5 * time.Second
)

// locate returns the client for an object, and settles its namespace.
func (r *rollout) locate(ctx context.Context, object Object) (dynamic.ResourceInterface, kube.Query, error) {
	var mapping *meta.RESTMapping
	var advice string
	giveUp := time.Now().Add(misspeltKindGrace)
	err := kube.Poll(ctx, func() (done bool, err error) {
		if mapping, err = r.Client.Mapping(ctx, object.GroupVersionKind()); !meta.IsNoMatchError(err) {
			return true, err
		}
		advice = input.Suggest(object.GetKind(), r.Client.KindsIn(object.GroupVersionKind().GroupVersion()))
		r.waitingFor("the kind %s in %s", object.GetKind(), object.GetAPIVersion())
		if isBuiltIn(object) || advice != "" && time.Now().After(giveUp) {
			return true, err
		}
		return false, nil
	})
	if meta.IsNoMatchError(err) || errors.Is(err, errTimedOut) {
		err = fmt.Errorf("the cluster has no kind %s in %s%s", object.GetKind(), object.GetAPIVersion(), cmp.Or(advice, "; add the component that defines it"))
	}
	if err != nil {
		return nil, kube.Query{}, fmt.Errorf("%s: %w", object.At, err)
	}
	namespace := ""
	if kube.Namespaced(mapping) {
		namespace = cmp.Or(object.GetNamespace(), r.component.Namespace, metav1.NamespaceDefault)
	}
	if object.GetNamespace() != namespace {
		object.SetNamespace(namespace)
	}
	return r.Client.Resource(mapping, namespace), kube.Query{Resource: mapping.Resource, Namespace: namespace, Name: object.GetName()}, nil
}

func (r *rollout) apply(ctx context.Context, object Object) error {
	client, _, err := r.locate(ctx, object)
	if err != nil {
		return err
	}
	before, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
	isNew := err != nil
	if isNew {
		before = nil
	}
	ctx = kube.WithWarnings(ctx, func(text string) {
		if _, repeated := r.warned.LoadOrStore(text, true); !repeated {
			r.Emit(event.Warning{Text: fmt.Sprintf("%s: %s", object, text)})
		}
	})
	var refusal error
	err = kube.Poll(ctx, func() (bool, error) {
		after, err := r.send(ctx, client, object, before)
		if err == nil {
			r.applied.Store(r.component.refTo(object).of(&kube.Stored{Unstructured: after}), true)
		}
		if err == nil && (isNew || differs(before, after)) {
			r.changed.Add(1)
		}
		if err != nil && mayPass(err) {
			refusal = err
			r.waitingFor("%s: %v", object, err)
			return false, nil
		}
		return true, err
	})
	switch _, isConflict := errors.AsType[fieldConflict](err); {
	case err == nil || isConflict:
		return err
	case refusal != nil && ctx.Err() != nil:
		return &notReady{object: object, state: refusal.Error(), cause: err}
	case apierrors.IsNotFound(err) && strings.Contains(err.Error(), "namespaces "):
		return fmt.Errorf("%s: %s is in a namespace that does not exist; add the Namespace to the manifests", object.At, object)
	case apierrors.IsInvalid(err) && !isNew && (strings.Contains(err.Error(), "immutable") || strings.Contains(err.Error(), "updates to")):
		return fmt.Errorf("%s: %w; delete the object, or run `seatrial down`", object.At, err)
	}
	return fmt.Errorf("%s: the cluster refused %s: %w", object.At, object, err)
}

// differs leaves out the status, which a controller may write at any moment.
func differs(before, after *unstructured.Unstructured) bool {
	settled := func(object *unstructured.Unstructured) map[string]any {
		fields := maps.Clone(object.Object)
		fields["status"], fields["metadata"] = nil, []any{object.GetLabels(), object.GetAnnotations()}
		return fields
	}
	return !reflect.DeepEqual(settled(before), settled(after))
}

// mayPass reports whether a refusal is about the cluster's state and not the
// object. Server errors do not all qualify: an unknown field is one.
func mayPass(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsServerTimeout(err) || apierrors.IsConflict(err) ||
		strings.Contains(err.Error(), "failed calling webhook") || strings.Contains(err.Error(), "conversion webhook") ||
		strings.Contains(err.Error(), "error looking up service account")
}
