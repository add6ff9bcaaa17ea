package manifests

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
	"github.com/seatrial/seatrial/examples/peerpods/internal/podwebhook"
)

// Stage is how far the webhook is registered.
type Stage string

// A registration routes only the probes that name its stage, so an answer also shows that the API server has it.
const (
	// Probing routes no pods.
	Probing Stage = "probing"
	// Intercepting routes peer pods too.
	Intercepting Stage = "intercepting"
)

// Registration returns the MutatingWebhookConfiguration for the webhook in the namespace. Its first webhook is for pods.
func Registration(namespace, operatorNamespace string, stage Stage) *unstructured.Unstructured {
	return edit(load("webhook.yaml", namespace)[0], func(registration *admissionv1.MutatingWebhookConfiguration) {
		registration.Namespace = metav1.NamespaceNone
		pods := &registration.Webhooks[0]
		probes := probeHook(pods, namespace, stage)
		narrow(pods, operatorNamespace)
		if stage == Probing {
			pods.Rules = nil
		}
		registration.Webhooks = append(registration.Webhooks, probes)
	})
}

// narrow keeps a webhook that is down from blocking the pods that could bring it back,
// which are the operator's, and those of cert-manager or the network, wherever they run.
func narrow(hook *admissionv1.MutatingWebhook, operatorNamespace string) {
	if exempt := &hook.NamespaceSelector.MatchExpressions[0]; !slices.Contains(exempt.Values, operatorNamespace) {
		exempt.Values = append(exempt.Values, operatorNamespace)
	}
	hook.MatchConditions = []admissionv1.MatchCondition{{
		Name:       "peer-pods-only",
		Expression: fmt.Sprintf("has(object.spec.runtimeClassName) && object.spec.runtimeClassName == %q", podvm.DefaultRuntimeClass),
	}}
}

// probeHook takes the same route as the hook for pods. Probes are updates of the webhook's ServiceAccount,
// which the operator may make in any case.
func probeHook(pods *admissionv1.MutatingWebhook, namespace string, stage Stage) admissionv1.MutatingWebhook {
	hook := *pods.DeepCopy()
	hook.Name = "probe.peerpods.io"
	hook.ClientConfig.Service.Path = new(podwebhook.ProbePath)
	hook.Rules[0].Resources = []string{"serviceaccounts"}
	hook.Rules[0].Operations = []admissionv1.OperationType{admissionv1.Update}
	hook.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	hook.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{podwebhook.ProbeLabel: string(stage)}}
	hook.TimeoutSeconds = new(int32(2))
	return hook
}
