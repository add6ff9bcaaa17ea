package controller

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
)

const reasonCertManagerMissing = "CertManagerMissing"

// keepCertificates has cert-manager issue the webhook's certificate, and is done once it has.
func (r *reconciler) keepCertificates(ctx context.Context, config *v1alpha1.PeerPodConfig, webhook manifests.Webhook) outcome {
	result := done("Issued", "The certificate is issued")
	for _, desired := range webhook.Certificates {
		live, err := r.keep(ctx, config, desired)
		switch {
		// NotFound comes of kinds that were removed after the client had learned of them.
		case meta.IsNoMatchError(err) || apierrors.IsNotFound(err):
			return problem(reasonCertManagerMissing,
				"The webhook needs a certificate, but the cluster has no kind %s of %s; install cert-manager",
				desired.GetKind(), desired.GetAPIVersion())
		case err != nil:
			return failure(err)
		case result.ok && !isReady(live):
			result = waiting("Issuing", "Waiting for cert-manager to make %s ready", describe(desired))
		}
	}
	errs := []error{r.watchCertManager()}
	for _, name := range webhook.Secrets {
		errs = append(errs, r.adoptSecret(ctx, config, name))
	}
	if err := errors.Join(errs...); err != nil {
		return failure(err)
	}
	return result
}

// adoptSecret ties a Secret to the config, as cert-manager leaves its Secrets behind. It is not made the
// controller, since cert-manager can be told to give that role to the Certificate.
func (r *reconciler) adoptSecret(ctx context.Context, config *v1alpha1.PeerPodConfig, name string) error {
	err := r.addOwner(ctx, config, secretNamed(config.Namespace, name))
	return wrap(client.IgnoreNotFound(err), "adopting Secret %s/%s", config.Namespace, name)
}

func (r *reconciler) addOwner(ctx context.Context, config *v1alpha1.PeerPodConfig, secret *metav1.PartialObjectMetadata) error {
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(secret), secret); err != nil {
		return err
	}
	isConfig := func(owner metav1.OwnerReference) bool { return owner.UID == config.UID }
	if slices.ContainsFunc(secret.OwnerReferences, isConfig) {
		return nil
	}
	patch := client.StrategicMergeFrom(secret.DeepCopy())
	if err := controllerutil.SetOwnerReference(config, secret, r.client.Scheme()); err != nil {
		return err
	}
	return r.client.Patch(ctx, secret, patch)
}

func secretNamed(namespace, name string) *metav1.PartialObjectMetadata {
	secret := metadataOf(secretKind)
	secret.Namespace, secret.Name = namespace, name
	return secret
}

func isReady(object *unstructured.Unstructured) bool {
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == "Ready" && condition["status"] == "True"
	})
}
