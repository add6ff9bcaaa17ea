package inventory

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/kube"
)

var certificateRequests = schema.GroupVersionResource{Group: manifest.CertManagerGroup, Version: "v1", Resource: "certificaterequests"}

// deleteAll deletes the objects, and then what cert-manager issued for them.
func (r Remover) deleteAll(ctx context.Context, refs []manifest.Ref) error {
	issued := r.issuedFor(ctx, refs)
	for _, batch := range [][]manifest.Ref{refs, issued} {
		found, err := r.findAll(ctx, batch)
		if err != nil {
			return err
		}
		if err := r.deleteAndWait(ctx, found); err != nil {
			return err
		}
	}
	return nil
}

// findAll leaves out an object that has taken the name of the recorded one.
func (r Remover) findAll(ctx context.Context, refs []manifest.Ref) ([]kube.Stored, error) {
	var found []kube.Stored
	for _, ref := range refs {
		live, err := lookup.Find(ctx, r.Client, ref)
		if err != nil {
			return nil, err
		}
		if live != nil && (ref.UID == "" || ref.UID == live.GetUID()) {
			found = append(found, *live)
		}
	}
	return found, nil
}

// deleteAndWait returns once the objects are gone, and a workload's pods with it.
func (r Remover) deleteAndWait(ctx context.Context, objects []kube.Stored) error {
	for _, object := range objects {
		policy := metav1.DeletePropagationBackground
		if manifest.Of(object.Unstructured).HasPods() {
			policy = metav1.DeletePropagationForeground
		}
		if err := r.Client.Delete(ctx, object, policy); err != nil {
			return fmt.Errorf("%s: %w", kube.Describe(object.Unstructured), err)
		}
	}
	for _, object := range objects {
		if err := r.Client.AwaitDeletion(ctx, object, nil); err != nil {
			return err
		}
	}
	return nil
}

// issuedFor returns what cert-manager made for the Certificates among refs, as far as that can be read.
// cert-manager leaves their Secrets behind, and a stock garbage collector learns of a new kind late.
func (r Remover) issuedFor(ctx context.Context, refs []manifest.Ref) []manifest.Ref {
	var issued []manifest.Ref
	for _, ref := range refs {
		if !ref.Object().Is(manifest.Certificate) {
			continue
		}
		if certificate, _ := lookup.Find(ctx, r.Client, ref); certificate != nil {
			issued = append(issued, r.issuedForCertificate(ctx, manifest.Of(certificate.Unstructured))...)
		}
	}
	return issued
}

func (r Remover) issuedForCertificate(ctx context.Context, certificate manifest.Object) []manifest.Ref {
	var issued []manifest.Ref
	namespace := certificate.GetNamespace()
	secretRef := manifest.NewRef("v1", "Secret", namespace, certificate.Text("spec", "secretName"))
	// A Secret that is older than its Certificate was made by someone else.
	live, _ := lookup.Find(ctx, r.Client, secretRef)
	if live != nil && !live.GetCreationTimestamp().Time.Before(certificate.GetCreationTimestamp().Time) {
		issued = append(issued, secretRef)
	}
	requests, err := r.Client.Dynamic.Resource(certificateRequests).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return issued
	}
	for _, request := range requests.Items {
		if metav1.IsControlledBy(&request, certificate) {
			issued = append(issued, manifest.Of(&request).Ref(namespace))
		}
	}
	return issued
}
