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
	// transientFailure matches the runtimes' errors for a registry that is busy, restarting or slow.
	transientFailure = regexp.MustCompile(`(?i)too ?many ?requests|pull QPS exceeded|` +
		`internal server error|bad gateway|service unavailable|answered 5\d\d|broke off|` +
		`(gateway|request|i/o|handshake) timeout|deadline exceeded|connection (refused|reset)|unexpected EOF|: EOF`)
	// offline matches their errors on a machine that cannot reach the registry at all.
	offline = regexp.MustCompile(`dial tcp: lookup |network is unreachable`)
)

// isPermanentPullFailure reports whether an image pull has failed in a way that the kubelet's retries will not fix.
func isPermanentPullFailure(waiting *corev1.ContainerStateWaiting) bool {
	switch waiting.Reason {
	case "ErrImagePull":
		return isPermanentCause(waiting.Message)
	case "ImagePullBackOff":
		// Older kubelets leave the cause out of this message.
		hasCause := strings.Contains(waiting.Message, `": `)
		return hasCause && isPermanentCause(waiting.Message)
	}
	return slices.Contains(imageReasons, waiting.Reason)
}

func isPermanentCause(message string) bool {
	return offline.MatchString(message) || !transientFailure.MatchString(message)
}

// Stuck reports whether a pod has a TerminalReason or any failed image pull, even a
// transient one. It is for pods of an old revision, which are not worth waiting for.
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
