package diagnose

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var (
	imageReasons = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}
	// passingFailure matches what runtimes say of a registry that is busy, restarting or slow.
	passingFailure = regexp.MustCompile(`(?i)too ?many ?requests|pull QPS exceeded|internal server error|bad gateway|service unavailable|` +
		`(gateway|request|i/o|handshake) timeout|deadline exceeded|connection (refused|reset)|unexpected EOF|: EOF`)
	// offline matches what they say on a machine that has no way to the registry at all.
	offline = regexp.MustCompile(`dial tcp: lookup |network is unreachable`)
)

// pullIsHopeless reports whether a container lacks its image, and the kubelet's next tries will not change that.
func pullIsHopeless(waiting *corev1.ContainerStateWaiting) bool {
	switch waiting.Reason {
	case "ImagePullBackOff":
		// Older kubelets give the cause only between back-offs.
		if !strings.Contains(waiting.Message, `": `) {
			return false
		}
	case "ErrImagePull":
	default:
		return slices.Contains(imageReasons, waiting.Reason)
	}
	return offline.MatchString(waiting.Message) || !passingFailure.MatchString(waiting.Message)
}

// Stuck reports whether a pod is hopeless, or has failed to pull for any reason. An outdated one is not worth a wait.
func Stuck(pod *unstructured.Unstructured) bool {
	for _, list := range []string{"initContainerStatuses", "containerStatuses"} {
		containers, _, _ := unstructured.NestedSlice(pod.Object, "status", list)
		for _, container := range containers {
			fields, _ := container.(map[string]any)
			if reason, _, _ := unstructured.NestedString(fields, "state", "waiting", "reason"); slices.Contains(imageReasons, reason) {
				return true
			}
		}
	}
	return TerminalReason(pod) != ""
}
