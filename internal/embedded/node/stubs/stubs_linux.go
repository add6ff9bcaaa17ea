// Package stubs edits the kubelet's copy of the pods that have stub images. It removes their probes
// and hooks, so that nothing has to answer on their ports, where a test could take it for the real program.
package stubs

import (
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/embedded/cri"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
)

// Editor remembers which images of a node's pods are stubs.
type Editor struct {
	// IsStub is asked once for each image of a pod, and again after it has failed.
	IsStub func(ctx context.Context, image string) (bool, error)

	known map[podImage]bool
}

type podImage struct {
	pod   types.UID
	image string
}

// Edit takes all of the node's pods, and returns the copies for the kubelet. It is not for concurrent use.
func (e *Editor) Edit(ctx context.Context, pods []*corev1.Pod) []*corev1.Pod {
	previous := e.known
	e.known = make(map[podImage]bool, len(previous))
	edited := slices.Clone(pods)
	for i, pod := range pods {
		if stubbed := e.stubsOf(ctx, pod, previous); len(stubbed) > 0 {
			edited[i] = withStubs(pod, stubbed)
		}
	}
	return edited
}

func (e *Editor) stubsOf(ctx context.Context, pod *corev1.Pod, previous map[podImage]bool) []string {
	var stubbed []string
	for _, image := range imagesOf(pod) {
		key := podImage{pod.UID, image}
		isStub, known := previous[key]
		if !known {
			var err error
			isStub, err = e.IsStub(ctx, image)
			if err != nil {
				klog.ErrorS(err, "Cannot learn whether an image is a stub", "image", image)
				continue
			}
		}
		e.known[key] = isStub
		if isStub {
			stubbed = append(stubbed, image)
		}
	}
	return stubbed
}

func imagesOf(pod *corev1.Pod) []string {
	var images []string
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		images = append(images, container.Image)
	}
	for _, container := range pod.Spec.EphemeralContainers {
		images = append(images, container.Image)
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Image != nil {
			images = append(images, volume.Image.Reference)
		}
	}
	return images
}

func withStubs(pod *corev1.Pod, stubbed []string) *corev1.Pod {
	pod = pod.DeepCopy()
	for i := range pod.Spec.InitContainers {
		if container := &pod.Spec.InitContainers[i]; slices.Contains(stubbed, container.Image) {
			isSidecar := container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
			makeStub(container, !isSidecar)
		}
	}
	for i := range pod.Spec.Containers {
		if container := &pod.Spec.Containers[i]; slices.Contains(stubbed, container.Image) {
			makeStub(container, runsToCompletion(pod))
		}
	}
	isReal := func(container corev1.Container) bool { return !slices.Contains(stubbed, container.Image) }
	if !slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), isReal) {
		useOrdinaryOwner(pod)
	}
	return pod
}

// useOrdinaryOwner keeps the kubelet from giving volumes to ids that the cluster may
// lack. Root stays, so that runAsNonRoot still refuses it.
func useOrdinaryOwner(pod *corev1.Pod) {
	replace := func(user *int64) {
		if user != nil && *user != 0 {
			*user = imagefeed.StubUser
		}
	}
	if security := pod.Spec.SecurityContext; security != nil {
		replace(security.RunAsUser)
		security.FSGroup = nil
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.SecurityContext != nil {
			replace(container.SecurityContext.RunAsUser)
		}
	}
}

func makeStub(container *corev1.Container, exits bool) {
	container.StartupProbe, container.ReadinessProbe, container.LivenessProbe = nil, nil, nil
	container.Lifecycle = nil
	container.Command = nil
	if exits {
		container.Command = []string{cri.StubExit}
	}
}

// runsToCompletion does not go by the restart policy, since operators also give
// Never to the servers that they replace themselves.
func runsToCompletion(pod *corev1.Pod) bool {
	if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		return false
	}
	owner := metav1.GetControllerOf(pod)
	ofJob := owner != nil && owner.Kind == "Job" && owner.APIVersion == batchv1.SchemeGroupVersion.String()
	return ofJob || pod.Annotations["helm.sh/hook"] != ""
}
