package addons

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

const reasonNotEnforced = "NotEnforced"

func (a *addons) startWarnings() error {
	_, podsErr := a.informers.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		pod := object.(*corev1.Pod)
		if ignored := a.ignoredIn(pod, a.handlerOf(pod)); len(ignored) > 0 {
			a.events.Event(pod, corev1.EventTypeWarning, reasonNotEnforced, "the embedded cluster runs this pod without its "+strings.Join(ignored, ", "))
		}
	}})
	_, policiesErr := a.informers.Networking().V1().NetworkPolicies().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		a.events.Event(object.(*networkingv1.NetworkPolicy), corev1.EventTypeWarning, reasonNotEnforced, "the embedded cluster does not enforce network policies")
	}})
	return errors.Join(podsErr, policiesErr)
}

func (a *addons) handlerOf(pod *corev1.Pod) string {
	if pod.Spec.RuntimeClassName == nil {
		return ""
	}
	class, err := a.client.NodeV1().RuntimeClasses().Get(context.Background(), *pod.Spec.RuntimeClassName, metav1.GetOptions{})
	if err != nil {
		return "" // The kubelet reports a class that is gone.
	}
	return class.Handler
}

// ignoredIn names what a pod asks for and will run without. What stops it from
// running, the kubelet reports.
func (o Options) ignoredIn(pod *corev1.Pod, handler string) []string {
	var ignored []string
	note := func(asked bool, what string) {
		if asked && !slices.Contains(ignored, what) {
			ignored = append(ignored, what)
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		limits := container.Resources.Limits
		note(!limits.Cpu().IsZero(), "CPU limit")
		note(!limits.Memory().IsZero() && !o.LimitsMemory, "memory limit (see `seatrial doctor`)")
		note(!limits.StorageEphemeral().IsZero(), "ephemeral-storage limit")
		note(container.SecurityContext != nil && container.SecurityContext.SELinuxOptions != nil, "SELinux options")
	}
	note(pod.Spec.Resources != nil && len(pod.Spec.Resources.Limits) > 0, "pod-level limits")
	for _, volume := range pod.Spec.Volumes {
		note(volume.EmptyDir != nil && volume.EmptyDir.SizeLimit != nil && volume.EmptyDir.Medium == corev1.StorageMediumDefault, "emptyDir sizeLimit")
	}
	if security := pod.Spec.SecurityContext; security != nil {
		note(security.SELinuxOptions != nil, "SELinux options")
		note(o.SingleID && (security.FSGroup != nil || len(security.SupplementalGroups) > 0), "fsGroup and supplemental groups (see `seatrial doctor`)")
	}
	note(pod.Annotations["kubernetes.io/ingress-bandwidth"] != "" || pod.Annotations["kubernetes.io/egress-bandwidth"] != "", "bandwidth limits")
	note(!slices.Contains([]string{"", "runc", "crun"}, handler), "runtime handler "+handler)
	return ignored
}
