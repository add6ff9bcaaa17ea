package install

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// steadyAfter is how long a container with no probe has to run. Kubernetes calls it ready as soon as it starts.
const steadyAfter = 3 * time.Second

// podSpec returns that of a workload's pods. What does not convert, the API server refuses.
func podSpec(owner Object) corev1.PodSpec {
	var spec corev1.PodSpec
	fields, _ := podTemplate(owner)["spec"].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec)
	return spec
}

// unprobed returns the names of the containers that are meant to keep running, and that have no probe to show that they came up.
func (r *rollout) unprobed(spec corev1.PodSpec) []string {
	if spec.RestartPolicy != "" && spec.RestartPolicy != corev1.RestartPolicyAlways {
		return nil
	}
	var names []string
	for _, container := range spec.Containers {
		if container.ReadinessProbe == nil && container.StartupProbe == nil && !r.Stubs.Has(container.Image) {
			names = append(names, container.Name)
		}
	}
	return names
}

// currentPods lists those of a workload's revision that are neither leaving nor over.
func (r *rollout) currentPods(ctx context.Context, owner Object) ([]corev1.Pod, error) {
	query, hasPods := diagnose.PodsOf(owner.Unstructured)
	options := metav1.ListOptions{LabelSelector: query.Labels}
	if owner.is(kindPod) {
		options.FieldSelector = "metadata.name=" + owner.GetName()
	} else if !hasPods {
		return nil, nil
	}
	list, err := r.Client.Typed.CoreV1().Pods(r.component.refTo(owner).Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return pod.Annotations[revisionAnnotation] != revisionOf(owner) || pod.DeletionTimestamp != nil || kube.HasStopped(&pod)
	}), nil
}

// awaitSteady returns once each container of a workload that has no probe has run for steadyAfter.
func (r *rollout) awaitSteady(ctx context.Context, owner Object) error {
	names := r.unprobed(podSpec(owner))
	if len(names) == 0 {
		return nil
	}
	owner, _, err := r.asStored(ctx, owner)
	if err != nil {
		return err
	}
	starts := startTimes{}
	last := verdict{state: "the cluster did not answer"}
	err = kube.Poll(ctx, func() (bool, error) {
		pods, err := r.currentPods(ctx, owner)
		if kube.Transient(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if last = starts.judge(pods, names, time.Now()); !last.ready {
			r.waitingFor("%s: %s", owner, last.state)
		}
		return last.ready || last.failed, nil
	})
	if ignoreForbidden(err) != nil || last.failed {
		return &notReady{object: owner, state: last.state, cause: err}
	}
	return nil
}

// startTimes has, for each container's id, the latest time at which it can have started.
type startTimes map[string]time.Time

func (s startTimes) judge(pods []corev1.Pod, containers []string, now time.Time) verdict {
	result := verdict{ready: true}
	for _, pod := range pods {
		if reason := whyHopeless(&pod); reason != "" {
			return verdict{failed: true, state: reason}
		}
		for _, status := range pod.Status.ContainerStatuses {
			switch {
			case !slices.Contains(containers, status.Name):
			case status.State.Running == nil:
				result = verdict{state: fmt.Sprintf("the container %s does not stay running", status.Name)}
			case now.Sub(s.of(status, now)) < steadyAfter:
				result = verdict{state: fmt.Sprintf("the container %s has no probe, so it must run for %s", status.Name, steadyAfter)}
			}
		}
	}
	return result
}

// of allows for a stored time that is cut to whole seconds, and for a cluster whose clock is ahead.
func (s startTimes) of(status corev1.ContainerStatus, now time.Time) time.Time {
	if _, seen := s[status.ContainerID]; !seen {
		s[status.ContainerID] = slices.MinFunc([]time.Time{now, status.State.Running.StartedAt.Add(time.Second)}, time.Time.Compare)
	}
	return s[status.ContainerID]
}

func whyHopeless(pod *corev1.Pod) string {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	if err != nil {
		return ""
	}
	return diagnose.TerminalReason(&unstructured.Unstructured{Object: fields})
}
