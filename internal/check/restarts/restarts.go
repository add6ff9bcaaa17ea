// Package restarts notices components' containers that end without being asked to.
package restarts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

const (
	shownLogLines = 10
	lastLookLimit = 10 * time.Second
)

var pods = kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("pods")}

// Watcher follows the components' pods during a run.
type Watcher struct {
	client *kube.Client
	stop   context.CancelFunc
	done   chan struct{}
	// known has the ids of the containers that have ended and been dealt with.
	known map[string]bool
	// startedWith has the image in the spec when each container was first seen.
	startedWith map[string]string
	found       []*restart
}

type restart struct {
	pod, container string
	count          int
	exit           string
	log            []string
}

// Watch returns once it knows the restarts that happened before.
func Watch(ctx context.Context, client *kube.Client) *Watcher {
	w := &Watcher{client: client, done: make(chan struct{}), known: map[string]bool{}, startedWith: map[string]string{}}
	ctx, w.stop = context.WithCancel(ctx)
	listed := make(chan struct{})
	go func() {
		defer close(w.done)
		first := true
		_ = client.Until(ctx, pods, func(found []*unstructured.Unstructured) (bool, error) {
			if w.look(ctx, found, !first); first {
				close(listed)
			}
			first = false
			return false, nil
		})
	}()
	select {
	case <-listed:
	case <-w.done:
	}
	return w
}

// Finish ends the watch, and describes each container that restarted.
func (w *Watcher) Finish(ctx context.Context) []string {
	w.stop()
	<-w.done
	ctx, cancel := context.WithTimeout(ctx, lastLookLimit)
	defer cancel()
	_ = w.client.Until(ctx, pods, func(found []*unstructured.Unstructured) (bool, error) {
		w.look(ctx, found, true)
		return true, nil
	})
	var descriptions []string
	for _, r := range w.found {
		times := "once"
		if r.count > 1 {
			times = fmt.Sprintf("%d times", r.count)
		}
		headline := fmt.Sprintf("the container %s of the component's Pod %s restarted %s during the run; it %s", r.container, r.pod, times, r.exit)
		descriptions = append(descriptions, strings.Join(append([]string{headline}, r.log...), "\n  "))
	}
	return descriptions
}

func (w *Watcher) look(ctx context.Context, objects []*unstructured.Unstructured, report bool) {
	for _, object := range objects {
		var pod corev1.Pod
		if object.GetAnnotations()[annotation.Revision] == "" || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) != nil {
			continue
		}
		statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
		for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			at := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == container.Name })
			if at < 0 {
				continue
			}
			status := statuses[at]
			w.startedWith[status.ContainerID] = cmp.Or(w.startedWith[status.ContainerID], container.Image)
			for _, ended := range []*corev1.ContainerStateTerminated{status.LastTerminationState.Terminated, status.State.Terminated} {
				if ended == nil || w.known[ended.ContainerID] {
					continue
				}
				w.known[ended.ContainerID] = true
				asked := pod.DeletionTimestamp != nil && ended == status.State.Terminated || cmp.Or(w.startedWith[ended.ContainerID], container.Image) != container.Image
				if report && !asked && restarts(&pod, container, i < len(pod.Spec.InitContainers), ended) {
					w.record(ctx, &pod, container.Name, ended, ended != status.State.Terminated)
				}
			}
		}
	}
}

// restarts tells a crash from the end of work that was meant to end.
func restarts(pod *corev1.Pod, container corev1.Container, isInit bool, ended *corev1.ContainerStateTerminated) bool {
	sidecar := container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
	if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways && (!isInit || sidecar) {
		return true
	}
	return pod.Spec.RestartPolicy != corev1.RestartPolicyNever && !sidecar && ended.ExitCode != 0
}

// record reads the log at once, since the kubelet keeps few dead containers.
func (w *Watcher) record(ctx context.Context, pod *corev1.Pod, container string, ended *corev1.ContainerStateTerminated, replaced bool) {
	name := pod.Namespace + "/" + pod.Name
	if i := slices.IndexFunc(w.found, func(r *restart) bool { return r.pod == name && r.container == container }); i >= 0 {
		w.found[i].count++
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLookLimit)
	defer cancel()
	var lines []string
	// The next container may start, or the status catch up, between the two reads.
	for _, previous := range []bool{true, false, true} {
		if len(lines) == 0 && (previous || !replaced) {
			lines = diagnose.LogExcerpt(ctx, w.client, pod, container, previous, shownLogLines)
		}
	}
	w.found = append(w.found, &restart{pod: name, container: container, count: 1, exit: diagnose.DescribeExit(ended), log: lines})
}
