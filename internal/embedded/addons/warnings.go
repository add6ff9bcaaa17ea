package addons

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

const reasonNotEnforced = "NotEnforced"

func (a *addons) startWarnings(ctx context.Context) error {
	pods := a.informers.Core().V1().Pods().Informer()
	onPod := func(object any) { a.warnOfPod(ctx, object.(*corev1.Pod)) }
	_, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: onPod})
	return err
}

func (a *addons) warnNotEnforced(object runtime.Object, message string) {
	a.events.Event(object, corev1.EventTypeWarning, reasonNotEnforced, message)
}

func (a *addons) warnOfPod(ctx context.Context, pod *corev1.Pod) {
	if ignored := a.ignoredIn(pod, a.runtimeHandlerOf(ctx, pod)); len(ignored) > 0 {
		a.warnNotEnforced(pod, "the embedded cluster runs this pod without its "+strings.Join(ignored, ", "))
	}
}

func (a *addons) runtimeHandlerOf(ctx context.Context, pod *corev1.Pod) string {
	if pod.Spec.RuntimeClassName == nil {
		return ""
	}
	class, err := a.client.NodeV1().RuntimeClasses().Get(ctx, *pod.Spec.RuntimeClassName, metav1.GetOptions{})
	if err != nil {
		return "" // The kubelet reports a class that is gone.
	}
	return class.Handler
}

// ignoredIn lists the settings of a pod that the cluster accepts and does not enforce.
// The kubelet reports those that keep a pod from running.
func (o Options) ignoredIn(pod *corev1.Pod, handler string) []string {
	var ignored []string
	note := func(asked bool, what string) {
		if asked && !slices.Contains(ignored, what) {
			ignored = append(ignored, what)
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		limits := container.Resources.Limits
		note(!limits.Cpu().IsZero() && !o.LimitsCPU, "CPU limit")
		note(!limits.Memory().IsZero() && !o.LimitsMemory, "memory limit (see `seatrial doctor`)")
		note(!limits.StorageEphemeral().IsZero(), "ephemeral-storage limit")
		note(container.SecurityContext != nil && container.SecurityContext.SELinuxOptions != nil, "SELinux options")
	}
	note(pod.Spec.Resources != nil && len(pod.Spec.Resources.Limits) > 0, "pod-level limits")
	for _, volume := range pod.Spec.Volumes {
		if dir := volume.EmptyDir; dir != nil {
			note(dir.SizeLimit != nil && dir.Medium == corev1.StorageMediumDefault, "emptyDir sizeLimit")
		}
	}
	if security := pod.Spec.SecurityContext; security != nil {
		note(security.SELinuxOptions != nil, "SELinux options")
		hasGroups := security.FSGroup != nil || len(security.SupplementalGroups) > 0
		note(hasGroups && o.SingleID, "fsGroup and supplemental groups (see `seatrial doctor`)")
	}
	note(pod.Annotations["kubernetes.io/ingress-bandwidth"] != "", "bandwidth limits")
	note(pod.Annotations["kubernetes.io/egress-bandwidth"] != "", "bandwidth limits")
	note(!slices.Contains([]string{"", "runc", "crun"}, handler), "runtime handler "+handler)
	return ignored
}
