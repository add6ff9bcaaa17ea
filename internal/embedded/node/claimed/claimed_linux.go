// Package claimed edits the kubelet's copy of the pods in whose place a command runs on the user's machine.
// The objects in the cluster stay as they are, so that no install undoes the change, and none has to.
package claimed

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/embedded/cri"
	"github.com/seatrial/seatrial/internal/kube"
)

// Editor remembers which container of each of a node's pods is claimed.
type Editor struct {
	// ClaimedContainer is asked once for each pod of a Deployment, and again after it has failed.
	ClaimedContainer func(ctx context.Context, namespace, deployment string) (string, error)

	known map[types.UID]string
}

// Edit takes all of the node's pods, and returns the copies for the kubelet. It is not for concurrent use.
func (e *Editor) Edit(ctx context.Context, pods []*corev1.Pod) []*corev1.Pod {
	previous := e.known
	e.known = make(map[types.UID]string, len(previous))
	edited := slices.Clone(pods)
	for i, pod := range pods {
		deployment := kube.DeploymentOf(pod)
		name, known := previous[pod.UID]
		if !known && deployment != "" {
			var err error
			if name, err = e.ClaimedContainer(ctx, pod.Namespace, deployment); err != nil {
				klog.ErrorS(err, "Cannot learn whether a command runs in a pod's place", "pod", klog.KObj(pod))
				continue
			}
		}
		e.known[pod.UID] = name
		if at := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name }); at >= 0 {
			edited[i] = pod.DeepCopy()
			moveToHost(&edited[i].Spec.Containers[at], deployment)
		}
	}
	return edited
}

// moveToHost removes the probes, which would kill a program that is at a breakpoint or was given other flags.
func moveToHost(container *corev1.Container, deployment string) {
	container.StartupProbe, container.ReadinessProbe, container.LivenessProbe = nil, nil, nil
	container.Lifecycle = nil
	container.Image, container.ImagePullPolicy = imageset.HostID, corev1.PullNever
	container.Command, container.Args = []string{cri.OnHost, deployment}, kube.Arguments(*container)
}
