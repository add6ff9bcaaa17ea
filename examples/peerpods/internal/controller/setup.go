package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
)

var (
	secretKind      = corev1.SchemeGroupVersion.WithKind("Secret")
	configMapKind   = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	issuerKind      = schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "Issuer"}
	certificateKind = issuerKind.GroupVersion().WithKind("Certificate")

	// wholeCluster is the only request that there is.
	wholeCluster = []reconcile.Request{{NamespacedName: client.ObjectKey{Name: "cluster"}}}
)

// NewScheme returns the kinds that the manager must know.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
}

// CacheOptions limit the manager's cache to what the operator made, except for the kinds that it only looks at.
func CacheOptions() cache.Options {
	all := cache.ByObject{Label: labels.Everything()}
	return cache.Options{
		// Each change is watched for, and a resync would hide one that is not.
		SyncPeriod:           new(time.Duration(0)),
		DefaultTransform:     cache.TransformStripManagedFields(),
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{manifests.ManagedByLabel: manifests.Operator}),
		ByObject: map[client.Object]cache.ByObject{
			&v1alpha1.PeerPodConfig{}: all,
			&corev1.Node{}:            all,
			&corev1.Secret{}:          all,
			&corev1.ConfigMap{}:       all,
			&nodev1.RuntimeClass{}: {
				Label: labels.Everything(),
				Field: fields.OneTermEqualSelector("metadata.name", podvm.DefaultRuntimeClass),
			},
		},
	}
}

// Add adds the controller to a manager that was made with NewScheme and CacheOptions.
func Add(mgr manager.Manager, installation Installation) error {
	r := &reconciler{
		Installation: installation,
		client:       mgr.GetClient(),
		live:         mgr.GetAPIReader(),
		events:       mgr.GetEventRecorder(manifests.Operator),
	}
	always := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return wholeCluster })
	ifUsed := handler.EnqueueRequestsFromMapFunc(r.requestsIfUsed)

	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, time.Minute)
	c, err := builder.ControllerManagedBy(mgr).
		Named("peerpodconfig").
		WithOptions(controller.Options{RateLimiter: backoff}).
		Watches(&v1alpha1.PeerPodConfig{}, always, builder.WithPredicates(predicate.Funcs{UpdateFunc: configChanged})).
		Watches(&corev1.Node{}, always, builder.WithPredicates(predicate.Funcs{UpdateFunc: nodeChanged})).
		WatchesMetadata(&appsv1.DaemonSet{}, always).
		WatchesMetadata(&appsv1.Deployment{}, always).
		WatchesMetadata(&corev1.Service{}, always).
		WatchesMetadata(&corev1.ServiceAccount{}, always).
		WatchesMetadata(&admissionv1.MutatingWebhookConfiguration{}, always).
		WatchesMetadata(&nodev1.RuntimeClass{}, always).
		WatchesMetadata(&corev1.Secret{}, ifUsed).
		WatchesMetadata(&corev1.ConfigMap{}, ifUsed).
		Build(r)
	// Watched from the start, a missing kind would stop the manager.
	r.watchCertManager = sync.OnceValue(func() error {
		return errors.Join(
			c.Watch(source.Kind[client.Object](mgr.GetCache(), metadataOf(issuerKind), always)),
			c.Watch(source.Kind[client.Object](mgr.GetCache(), metadataOf(certificateKind), always)),
		)
	})
	return err
}

func metadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}
