package install

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var certificateRequests = schema.GroupVersionResource{Group: certManagerGroup, Version: "v1", Resource: "certificaterequests"}

// issuedFor returns what cert-manager made for the Certificates among refs. It
// leaves their Secrets behind, and a stock garbage collector learns of a new kind late.
func (i *Installer) issuedFor(ctx context.Context, refs []objectRef) []objectRef {
	var issued []objectRef
	for _, ref := range refs {
		if !ref.object().is(kindCertificate) {
			continue
		}
		certificate, _ := i.find(ctx, ref)
		if certificate == nil {
			continue
		}
		namespace := certificate.GetNamespace()
		stored := newRef("v1", "Secret", namespace, Object{Unstructured: certificate.Unstructured}.text("spec", "secretName"))
		if live, _ := i.find(ctx, stored); live != nil && !live.GetCreationTimestamp().Time.Before(certificate.GetCreationTimestamp().Time) {
			issued = append(issued, stored)
		}
		requests, err := i.Client.Dynamic.Resource(certificateRequests).Namespace(namespace).List(ctx, metav1.ListOptions{})
		for j := 0; err == nil && j < len(requests.Items); j++ {
			if request := &requests.Items[j]; metav1.IsControlledBy(request, certificate) {
				issued = append(issued, newRef(request.GetAPIVersion(), request.GetKind(), namespace, request.GetName()))
			}
		}
	}
	return issued
}
