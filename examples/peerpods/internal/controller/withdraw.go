package controller

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
)

// finalizer is on the config in force, and on no other.
const finalizer = "confidentialcontainers.org/withdraw"

// release withdraws all that a config set up, and lets it go.
func (r *reconciler) release(ctx context.Context, config *v1alpha1.PeerPodConfig) error {
	if err := r.withdraw(ctx, config.Namespace); err != nil {
		return err
	}
	return r.setFinalizer(ctx, config, false)
}

// withdrawOrphans cleans up after a config that went without its finalizer. Unless the registration
// shows that there was one, any slots are someone else's.
func (r *reconciler) withdrawOrphans(ctx context.Context) error {
	registration, err := r.find(ctx, manifests.Registration(r.Namespace, r.Namespace, manifests.Probing))
	if registration != nil {
		r.orphanedIn = cmp.Or(serviceNamespace(registration), r.Namespace)
	}
	if err != nil || r.orphanedIn == "" {
		return err
	}
	if err = r.withdraw(ctx, r.orphanedIn); err == nil {
		r.orphanedIn = ""
	}
	return err
}

// withdraw takes back what a config in the namespace set up. It leaves nothing to the garbage
// collector, which would race with the next config.
func (r *reconciler) withdraw(ctx context.Context, namespace string) error {
	class, err := r.find(ctx, manifests.RuntimeClass())
	if err != nil {
		return err
	}
	// The registration goes first, while the webhook still answers.
	objects := []client.Object{manifests.Registration(namespace, r.Namespace, manifests.Probing)}
	if class != nil && isManaged(class) {
		objects = append(objects, class)
	}
	webhook := manifests.NewWebhook(namespace, r.WebhookImage)
	for _, object := range slices.Backward(webhook.Certificates) {
		objects = append(objects, object)
	}
	objects = append(objects, webhook.Deployment, webhook.Service, webhook.ServiceAccount,
		manifests.Daemon(namespace, r.DaemonImage, v1alpha1.PeerPodConfigSpec{}, nil))
	// The Secrets go last, when cert-manager has no more reason to make them again.
	for _, name := range webhook.Secrets {
		objects = append(objects, secretNamed(namespace, name))
	}
	for _, object := range objects {
		if err := r.remove(ctx, object); err != nil {
			return err
		}
	}
	return r.withdrawSlots(ctx)
}

func (r *reconciler) remove(ctx context.Context, object client.Object) error {
	name := describe(object)
	err := r.client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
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
