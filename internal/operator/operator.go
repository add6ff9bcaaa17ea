// Package operator knows the program under test: which pods it runs in, what it reads,
// which writes are its own, how to restart it, and when it has settled. It learns this
// from the API server's journal and the pods' metrics. Package logs, beneath it, reads their logs.
package operator

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// Operator is a Deployment whose pods read from the API server, as it was at one moment.
type Operator struct {
	types.NamespacedName
	// Pods leaves out those that are being deleted.
	Pods []corev1.Pod
	// Reads are the resources that it has got, listed or watched.
	Reads []string
	// CurrentReads are those of Reads that its present pods have made.
	CurrentReads []string
	// Leases are the NAMESPACE/NAME of those that it has renewed.
	Leases []string
	// Leaders are those of Pods that have renewed a lease.
	Leaders []corev1.Pod
	// Ready says that all replicas are ready, and that one of them has begun to read.
	Ready bool
	// LastNewRead is when one of its pods last read a resource for the first time.
	LastNewRead time.Time
	// LastRequest is when one of its pods last made a request, other than for a lease or a review.
	LastRequest time.Time
}

// podSuffixLength is that of the random letters at the end of a generated name.
const podSuffixLength = 5

// generatedSuffix matches a pod template's hash, and then a pod's random letters if there are any.
var generatedSuffix = regexp.MustCompile(`^[bcdf4-9]{5,10}(-[a-z0-9]{5})?$`)

// owns reports whether a name is that of the Deployment, or of one of its ReplicaSets or
// pods. It goes by names, so that it also knows the pods that no longer exist.
func (o Operator) owns(namespace, name string) bool {
	if namespace != o.Namespace {
		return false
	}
	suffix, hasPrefix := strings.CutPrefix(name, o.Name+"-")
	if name == o.Name || hasPrefix && generatedSuffix.MatchString(suffix) {
		return true
	}
	// Kubernetes cuts a long name short before it adds the random letters.
	return slices.ContainsFunc(o.Pods, func(pod corev1.Pod) bool {
		prefixLength := len(pod.Name) - podSuffixLength
		return prefixLength > 0 && len(name) == len(pod.Name) && name[:prefixLength] == pod.Name[:prefixLength]
	})
}

// ownsPod takes a pod's NAMESPACE/NAME.
func (o Operator) ownsPod(pod string) bool {
	namespace, name, _ := strings.Cut(pod, "/")
	return o.owns(namespace, name)
}

// isPartOfRestart reports whether replacing the operator's pods would cause such a write.
func (o Operator) isPartOfRestart(write journal.Write) bool {
	switch write.Resource {
	case "pods", "replicasets.apps", "deployments.apps":
		return o.owns(write.Namespace, write.Name)
	case "endpoints", "endpointslices.discovery.k8s.io":
		return write.Namespace == o.Namespace && write.ByCluster()
	}
	return false
}

// Set is the operators of a project.
type Set []Operator

// Validate fails unless these are the Deployments that were named, or with none named, are clearly the ones
// under test. The error names the feature that needs them, and the key of seatrial.yaml that can name them.
func (s Set) Validate(named []string, isBuilt func(image string) bool, feature, key string) error {
	for _, name := range named {
		if !slices.ContainsFunc(s, func(o Operator) bool { return o.String() == name }) {
			return fmt.Errorf("%s: there is no Deployment %s whose pods read from the API server", feature, name)
		}
	}
	advice := fmt.Sprintf(`name one, as in "%s: {deployments: [NAMESPACE/NAME]}"`, key)
	if len(s) == 0 {
		return fmt.Errorf("%s found no operator: no component's Deployment reads from the API server; %s", feature, advice)
	}
	runsBuiltImage := func(pod corev1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return isBuilt(c.Image) })
	}
	isBuiltOperator := func(o Operator) bool { return slices.ContainsFunc(o.Pods, runsBuiltImage) }
	if len(named) == 0 && len(s) > 1 && !slices.ContainsFunc(s, isBuiltOperator) {
		return fmt.Errorf("%s cannot tell which of %v is the operator under test; %s", feature, s, advice)
	}
	return nil
}

// Wrote reports whether any of the operators' pods, present or not, made a write.
func (s Set) Wrote(write journal.Write) bool {
	return slices.ContainsFunc(s, func(o Operator) bool { return o.ownsPod(write.Pod) })
}

// HasPod reports whether NAMESPACE/NAME is among the pods that the operators had when the Set was made.
func (s Set) HasPod(name string) bool {
	return slices.ContainsFunc(s, func(o Operator) bool {
		return slices.ContainsFunc(o.Pods, func(pod corev1.Pod) bool { return podKey(pod) == name })
	})
}

// IsTrigger reports whether an operator may have to react to a write: someone else has
// changed a resource that it reads. The writes that come with its own restart do not count.
func (s Set) IsTrigger(write journal.Write) bool {
	if !write.IsMeaningful() || s.Wrote(write) {
		return false
	}
	if slices.ContainsFunc(s, func(o Operator) bool { return o.isPartOfRestart(write) }) {
		return false
	}
	return slices.ContainsFunc(s, func(o Operator) bool { return slices.Contains(o.Reads, write.Resource) })
}

func podKey(pod corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
