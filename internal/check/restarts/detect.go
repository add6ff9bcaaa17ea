package restarts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// logReader returns the last lines of a container's current log, or of the one before its last restart.
type logReader func(ctx context.Context, pod *corev1.Pod, container string, previous bool) []string

// detector finds restarts in successive states of pods.
type detector struct {
	readLog logReader
	// seen has the ids of the containers whose end has been dealt with.
	seen map[string]bool
	// startedWith has, by container id, the image that was in the spec when the container was first seen.
	startedWith map[string]string
	restarts    []*restart
}

// restart counts those of one container in a pod, and has the details of the first.
type restart struct {
	container check.Container
	count     int
	exit      string
	log       []string
}

// termination is the end of one run of a container.
type termination struct {
	*corev1.ContainerStateTerminated
	pod       *corev1.Pod
	container corev1.Container
	isInit    bool
	// isPrevious says that it comes from the status's lastState.
	isPrevious bool
}

func newDetector(readLog logReader) *detector {
	return &detector{readLog: readLog, seen: map[string]bool{}, startedWith: map[string]string{}}
}

// ignorePast keeps the terminations that the pods have now from being reported later.
func (d *detector) ignorePast(pods []*corev1.Pod) {
	for _, pod := range pods {
		d.newTerminations(pod)
	}
}

func (d *detector) observe(ctx context.Context, pods []*corev1.Pod) {
	for _, pod := range pods {
		for _, ended := range d.newTerminations(pod) {
			if !d.wasRequested(ended) && ended.causesRestart() {
				d.record(ctx, ended)
			}
		}
	}
}

// newTerminations returns each termination only once.
func (d *detector) newTerminations(pod *corev1.Pod) []termination {
	var found []termination
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		at := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == container.Name })
		if at < 0 {
			continue
		}
		status := statuses[at]
		if d.startedWith[status.ContainerID] == "" {
			d.startedWith[status.ContainerID] = container.Image
		}
		for _, state := range []*corev1.ContainerStateTerminated{status.LastTerminationState.Terminated, status.State.Terminated} {
			if state == nil || d.seen[state.ContainerID] {
				continue
			}
			d.seen[state.ContainerID] = true
			found = append(found, termination{
				ContainerStateTerminated: state, pod: pod, container: container,
				isInit: i < len(pod.Spec.InitContainers), isPrevious: state != status.State.Terminated,
			})
		}
	}
	return found
}

// wasRequested reports whether the container was stopped because its pod is being deleted or its image has changed.
func (d *detector) wasRequested(t termination) bool {
	if t.pod.DeletionTimestamp != nil && !t.isPrevious {
		return true
	}
	image := d.startedWith[t.ContainerID]
	return image != "" && image != t.container.Image
}

// causesRestart tells a crash from the end of work that was meant to end.
func (t termination) causesRestart() bool {
	policy := t.pod.Spec.RestartPolicy
	isSidecar := t.container.RestartPolicy != nil && *t.container.RestartPolicy == corev1.ContainerRestartPolicyAlways
	if policy == corev1.RestartPolicyAlways && (!t.isInit || isSidecar) {
		return true
	}
	return policy != corev1.RestartPolicyNever && !isSidecar && t.ExitCode != 0
}

// record reads the log at once, since the kubelet keeps few dead containers.
func (d *detector) record(ctx context.Context, t termination) {
	container := check.Container{Namespace: t.pod.Namespace, Pod: t.pod.Name, Name: t.container.Name}
	for _, r := range d.restarts {
		if r.container == container {
			r.count++
			return
		}
	}
	d.restarts = append(d.restarts, &restart{
		container: container, count: 1,
		exit: diagnose.DescribeExit(t.ContainerStateTerminated), log: d.logOf(ctx, t),
	})
}

// logOf tries more than once, since the next container may start, or the status catch up, between two reads.
func (d *detector) logOf(ctx context.Context, t termination) []string {
	for _, previous := range []bool{true, false, true} {
		if t.isPrevious && !previous {
			continue // The current log is the next container's.
		}
		if lines := d.readLog(ctx, t.pod, t.container.Name, previous); len(lines) > 0 {
			return lines
		}
	}
	return nil
}

// describe returns a message for each container that restarted.
func (d *detector) describe() []string {
	var descriptions []string
	for _, r := range d.restarts {
		times := "once"
		if r.count > 1 {
			times = fmt.Sprintf("%d times", r.count)
		}
		headline := fmt.Sprintf("the container %s of the component's Pod %s/%s restarted %s during the run; it %s",
			r.container.Name, r.container.Namespace, r.container.Pod, times, r.exit)
		descriptions = append(descriptions, strings.Join(append([]string{headline}, r.log...), "\n  "))
	}
	return descriptions
}
