// Package podwebhook makes each peer pod take one VM slot on its node, in place of the CPU and
// memory that it really uses in the cloud.
package podwebhook

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Path is where the MutatingWebhookConfiguration expects the webhook.
const Path = "/mutate-v1-pod"

// Mutator is the admission handler for pods.
type Mutator struct {
	// RuntimeClass selects the pods to mutate.
	RuntimeClass string
	// SlotResource is the extended resource of which each of them takes one.
	SlotResource corev1.ResourceName
}

// Handle patches a new peer pod and lets every other pod through.
func (m Mutator) Handle(_ context.Context, request admission.Request) admission.Response {
	if request.Operation != admissionv1.Create {
		return admission.Allowed("")
	}
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return admission.Errored(http.StatusBadRequest, fmt.Errorf("decoding the pod: %w", err))
	}
	// Validation comes after mutation, and has the better message for a pod with no containers.
	if ptr.Deref(pod.Spec.RuntimeClassName, "") != m.RuntimeClass || len(pod.Spec.Containers) == 0 {
		return admission.Allowed("")
	}
	patch := slices.Concat(m.patchAnnotations(&pod), m.patchResources(&pod.Spec))
	return admission.Patched("", patch...).WithWarnings(m.warnings(&pod.Spec)...)
}
