package controller

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
)

// finalizer is on the config in force, and on no other.
const finalizer = "confidentialcontainers.org/withdraw"

// withdraw takes back all that the config set up, and lets it go. It does not leave the namespaced
// objects to the garbage collector, which would race with the next config.
func (r *reconciler) withdraw(ctx context.Context, config *v1alpha1.PeerPodConfig) error {
	if err := r.withdrawFromCluster(ctx); err != nil {
		return err
	}
	webhook := manifests.NewWebhook(config.Namespace, r.WebhookImage)
	var objects []client.Object
	for _, object := range slices.Backward(webhook.Certificates) {
		objects = append(objects, object)
	}
	objects = append(objects, webhook.Deployment, webhook.Service, webhook.ServiceAccount, manifests.Daemon(config.Namespace, r.DaemonImage, config.Spec, nil))
	// The Secrets come last, when cert-manager has no more reason to make them again.
	for _, name := range webhook.Secrets {
		objects = append(objects, secretNamed(config.Namespace, name))
	}
	for _, object := range objects {
		if err := r.remove(ctx, object); err != nil {
			return err
		}
	}
	return r.setFinalizer(ctx, config, false)
}

// withdrawFromCluster takes back what is in no namespace. The registration goes first, while the webhook still answers.
func (r *reconciler) withdrawFromCluster(ctx context.Context) error {
	if err := r.remove(ctx, r.anyRegistration()); err != nil {
		return err
	}
	class, err := r.find(ctx, manifests.RuntimeClass())
	if class != nil && isManaged(class) {
		err = r.remove(ctx, class, client.Preconditions{UID: new(class.GetUID())})
	}
	if err != nil {
		return err
	}
	return r.withdrawSlots(ctx)
}

// withdrawOrphans cleans up after a config that went without its finalizer. Unless the registration
// shows that there was one, any slots are someone else's.
func (r *reconciler) withdrawOrphans(ctx context.Context) error {
	registration, err := r.find(ctx, r.anyRegistration())
	if registration == nil {
		return err
	}
	return r.withdrawFromCluster(ctx)
}

// anyRegistration serves to name the registration, which is called the same whatever the config.
func (r *reconciler) anyRegistration() *unstructured.Unstructured {
	return manifests.Registration(r.Namespace, r.Namespace, manifests.Probing)
}

func (r *reconciler) remove(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	name := describe(object)
	err := r.client.Delete(ctx, object, append(options, client.PropagationPolicy(metav1.DeletePropagationBackground))...)
	if meta.IsNoMatchError(err) {
		return nil
	}
	return wrap(client.IgnoreNotFound(err), "deleting %s", name)
}

func (r *reconciler) setFinalizer(ctx context.Context, config *v1alpha1.PeerPodConfig, present bool) error {
	patch := client.MergeFromWithOptions(config.DeepCopy(), client.MergeFromWithOptimisticLock{})
	change := controllerutil.RemoveFinalizer
	if present {
		change = controllerutil.AddFinalizer
	}
	if !change(config, finalizer) {
		return nil
	}
	return wrap(r.client.Patch(ctx, config, patch), "updating the finalizers of PeerPodConfig %s", client.ObjectKeyFromObject(config))
}
