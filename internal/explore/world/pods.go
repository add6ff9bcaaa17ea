package world

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubectl/pkg/util/podutils"
)

// startingReasons are those for which a container waits although nothing is wrong.
var startingReasons = []string{"ContainerCreating", "PodInitializing"}

// Pod returns nil for an object that is not a pod, or is gone.
func (o *Object) Pod() *corev1.Pod {
	if o == nil || o.Resource != "pods" || o.Current == nil {
		return nil
	}
	var pod corev1.Pod
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Current.Object, &pod); err != nil {
		return nil
	}
	return &pod
}

// PodsInMotion reports whether any pod is on its way to being ready, and whether any is being deleted.
func (w *World) PodsInMotion() (starting, stopping bool) {
	for _, object := range w.objects {
		if pod := object.Pod(); pod != nil && object.Maker != "" {
			stopping = stopping || pod.DeletionTimestamp != nil
			starting = starting || pod.DeletionTimestamp == nil && isStarting(pod)
		}
	}
	return starting, stopping
}

func isStarting(pod *corev1.Pod) bool {
	if podutils.IsPodReady(pod) || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return false
	}
	isUnschedulable := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse
	})
	isFailing := slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses),
		func(s corev1.ContainerStatus) bool {
			return s.RestartCount > 0 || s.State.Waiting != nil && !slices.Contains(startingReasons, s.State.Waiting.Reason)
		})
	return !isUnschedulable && !isFailing
}
