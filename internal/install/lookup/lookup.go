// Package lookup finds in a cluster what a manifest names: an object, the resource of its kind, and its pods.
package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
	"github.com/seatrial/seatrial/internal/project/input"
)

// An operator may create its CRDs at any time, so a missing kind is awaited.
// One that looks misspelt is awaited only this long.
const misspeltKindGrace = 5 * time.Second

// Find returns the cluster's copy of an object. It returns nil if there is none, or no such kind.
func Find(ctx context.Context, client *kube.Client, ref manifest.Ref) (*kube.Stored, error) {
	mapping, err := client.Mapping(ctx, ref.GroupVersionKind())
	if meta.IsNoMatchError(err) {
		mapping, err = client.FindKind(ctx, ref.GroupVersionKind().GroupKind(), false)
	}
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	live, err := client.Resource(mapping, cmp.Or(ref.Namespace, metav1.NamespaceDefault)).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, IgnoreNotFound(err)
	}
	return &kube.Stored{Unstructured: live, Resource: mapping.Resource}, nil
}

// IgnoreNotFound returns nil for a NotFound error, and any other error as it is.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Scope looks up the objects of one component.
type Scope struct {
	Client *kube.Client
	// Namespace is for the objects that name none.
	Namespace string
	Progress  *progress.Reporter
}

// Find returns the cluster's copy of an object, or nil.
func (s Scope) Find(ctx context.Context, object manifest.Object) (*kube.Stored, error) {
	return Find(ctx, s.Client, object.Ref(s.Namespace))
}

// Resolve waits until the cluster has an object's kind, and returns a client and a query for the object.
// It sets the object's namespace, or clears it if the kind is cluster-wide.
func (s Scope) Resolve(ctx context.Context, object manifest.Object) (dynamic.ResourceInterface, kube.Query, error) {
	mapping, err := s.awaitKind(ctx, object)
	if err != nil {
		return nil, kube.Query{}, fmt.Errorf("%s: %w", object.At, err)
	}
	namespace := ""
	if kube.Namespaced(mapping) {
		namespace = object.Ref(s.Namespace).Namespace
	}
	// Other goroutines may be reading an object that is already resolved.
	if object.GetNamespace() != namespace {
		object.SetNamespace(namespace)
	}
	query := kube.Query{Resource: mapping.Resource, Namespace: namespace, Name: object.GetName()}
	return s.Client.Resource(mapping, namespace), query, nil
}

func (s Scope) awaitKind(ctx context.Context, object manifest.Object) (*meta.RESTMapping, error) {
	kind := object.GroupVersionKind()
	giveUp := time.Now().Add(misspeltKindGrace)
	var mapping *meta.RESTMapping
	var suggestion string
	err := kube.Poll(ctx, func() (bool, error) {
		var err error
		mapping, err = s.Client.Mapping(ctx, kind)
		if !meta.IsNoMatchError(err) {
			return true, err
		}
		suggestion = input.Suggest(kind.Kind, s.Client.KindsIn(kind.GroupVersion()))
		s.Progress.WaitingFor("the kind %s in %s", kind.Kind, object.GetAPIVersion())
		if object.IsBuiltIn() || suggestion != "" && time.Now().After(giveUp) {
			return true, err
		}
		return false, nil
	})
	if meta.IsNoMatchError(err) || errors.Is(err, progress.ErrTimedOut) {
		advice := cmp.Or(suggestion, "; add the component that defines it")
		return nil, fmt.Errorf("the cluster has no kind %s in %s%s", kind.Kind, object.GetAPIVersion(), advice)
	}
	return mapping, err
}

// CurrentPods lists the pods of a workload's present revision that are neither being deleted nor finished.
func (s Scope) CurrentPods(ctx context.Context, owner manifest.Object) ([]corev1.Pod, error) {
	query, hasPods := diagnose.PodsOf(owner.Unstructured)
	options := metav1.ListOptions{LabelSelector: query.Labels}
	if owner.Is(manifest.Pod) {
		options.FieldSelector = "metadata.name=" + owner.GetName()
	} else if !hasPods {
		return nil, nil
	}
	list, err := s.Client.Typed.CoreV1().Pods(owner.Ref(s.Namespace).Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		isAnothers := hasPods && !diagnose.Controls(owner, &pod)
		isOutdated := pod.Annotations[annotation.Revision] != owner.Revision()
		return isAnothers || isOutdated || pod.DeletionTimestamp != nil || kube.HasStopped(&pod)
	}), nil
}
