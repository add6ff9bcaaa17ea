package readiness

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
	"github.com/seatrial/seatrial/internal/project/config"
)

// minUptime is how long a container with no probe has to run. Kubernetes calls it ready as soon as it starts.
const minUptime = 3 * time.Second

// AwaitStable returns once each container of a workload that has no probe has run for a few seconds without a crash.
func (w *Waiter) AwaitStable(ctx context.Context, owner manifest.Object) error {
	containers := unprobed(owner.PodSpec(), w.Stubs)
	if len(containers) == 0 {
		return nil
	}
	owner, _, err := w.liveWorkload(ctx, owner)
	if err != nil {
		return err
	}
	starts := startTimes{}
	last := verdict{state: noAnswer}
	err = kube.Poll(ctx, func() (bool, error) {
		pods, err := w.Scope.CurrentPods(ctx, owner)
		if kube.Transient(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		last = starts.judge(pods, containers, time.Now())
		return w.isFinal(owner, last), nil
	})
	if ignoreForbidden(err) != nil || last.failed {
		return &progress.NotReadyError{Object: owner, State: last.state, Cause: err}
	}
	return nil
}

// unprobed returns the names of the containers that are meant to keep running, and that have no probe to show that they came up.
func unprobed(spec corev1.PodSpec, stubs config.Stubs) []string {
	if spec.RestartPolicy != "" && spec.RestartPolicy != corev1.RestartPolicyAlways {
		return nil
	}
	var names []string
	for _, container := range spec.Containers {
		if container.ReadinessProbe == nil && container.StartupProbe == nil && !stubs.Has(container.Image) {
			names = append(names, container.Name)
		}
	}
	return names
}

// startTimes has, for each container's id, the latest time at which it can have started.
type startTimes map[string]time.Time

func (s startTimes) judge(pods []corev1.Pod, containers []string, now time.Time) verdict {
	result := verdict{ready: true}
	for _, pod := range pods {
		if reason := terminalReason(&pod); reason != "" {
			return verdict{failed: true, state: reason}
		}
		for _, container := range pod.Status.ContainerStatuses {
			if !slices.Contains(containers, container.Name) {
				continue
			}
			if container.State.Running == nil {
				result = verdict{state: fmt.Sprintf("the container %s does not stay running", container.Name)}
			} else if now.Sub(s.of(container, now)) < minUptime {
				result = verdict{state: fmt.Sprintf("the container %s has no probe, so it must run for %s", container.Name, minUptime)}
			}
		}
	}
	return result
}

// of allows for a stored time that is cut to whole seconds, and for a cluster whose clock is ahead.
func (s startTimes) of(container corev1.ContainerStatus, now time.Time) time.Time {
	if start, seen := s[container.ContainerID]; seen {
		return start
	}
	start := container.State.Running.StartedAt.Add(time.Second)
	if start.After(now) {
		start = now
	}
	s[container.ContainerID] = start
	return start
}

// terminalReason is diagnose.TerminalReason for a typed pod.
func terminalReason(pod *corev1.Pod) string {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	if err != nil {
		return ""
	}
	return diagnose.TerminalReason(&unstructured.Unstructured{Object: fields})
}
