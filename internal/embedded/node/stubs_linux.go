package node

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

// stubs takes the probes and hooks of stubs out of the kubelet's copy of a pod. So nothing
// has to answer on their ports, where a test could take it for the real program.
type stubs struct {
	feed *imagefeed.Client
	// known says whether each image of the node's pods is a stub.
	known map[podImage]bool
}

type podImage struct {
	pod   types.UID
	image string
}

// edit takes all of the node's pods. It is not for concurrent use.
func (s *stubs) edit(ctx context.Context, pods []*corev1.Pod) []*corev1.Pod {
	earlier := s.known
	s.known = make(map[podImage]bool, len(earlier))
	edited := slices.Clone(pods)
	for i, pod := range pods {
		var stubbed []string
		for _, image := range imagesOf(pod) {
			key := podImage{pod.UID, image}
			isStub, asked := earlier[key]
			if !asked {
				var err error
				if isStub, err = s.feed.UseStub(ctx, image); err != nil {
					klog.ErrorS(err, "Cannot learn whether an image is a stub", "image", image)
					continue
				}
			}
			s.known[key] = isStub
			if isStub {
				stubbed = append(stubbed, image)
			}
		}
		if len(stubbed) > 0 {
			edited[i] = withStubs(pod, stubbed)
		}
	}
	return edited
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
			makeStub(container, isAwaitedToEnd(pod))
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

// isAwaitedToEnd does not go by the restart policy, since operators also give
// Never to the servers that they replace themselves.
func isAwaitedToEnd(pod *corev1.Pod) bool {
	if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		return false
	}
	owner := metav1.GetControllerOf(pod)
	ofJob := owner != nil && owner.Kind == "Job" && owner.APIVersion == batchv1.SchemeGroupVersion.String()
	return ofJob || pod.Annotations["helm.sh/hook"] != ""
}
