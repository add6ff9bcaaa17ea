package resync

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/seatrial/seatrial/internal/journal"
)

// operator is a Deployment whose pods read from the API server.
type operator struct {
	types.NamespacedName
	// pods are those that exist and are not on their way out.
	pods          []corev1.Pod
	reads, leases []string
	// ready says that all replicas are, and that one of them has begun its work.
	ready bool
	// grew is when one of its pods last read a new kind, and asked when one last made any request.
	grew, asked time.Time
}

// owns also knows the pods of earlier restarts, and the ReplicaSet, by their names.
func (o operator) owns(namespace, name string) bool {
	rest, found := strings.CutPrefix(name, o.Name+"-")
	return namespace == o.Namespace && (name == o.Name || found && generatedSuffix.MatchString(rest)) || slices.ContainsFunc(o.pods, func(pod corev1.Pod) bool {
		// A long name is cut before its suffix.
		return pod.Namespace == namespace && len(name) == len(pod.Name) && strings.HasPrefix(name, pod.Name[:len(pod.Name)-5])
	})
}

// generatedSuffix is a template's hash, and then a pod's own letters.
var generatedSuffix = regexp.MustCompile(`^[bcdf4-9]{5,10}(-[a-z0-9]{5})?$`)

type operators []operator

func (all operators) wrote(write journal.Write) bool {
	namespace, pod, _ := strings.Cut(write.Pod, "/")
	return slices.ContainsFunc(all, func(o operator) bool { return o.owns(namespace, pod) })
}

// hasPod is true only of those that the operators had when they were looked at.
func (all operators) hasPod(name string) bool {
	return slices.ContainsFunc(all, func(o operator) bool {
		return slices.ContainsFunc(o.pods, func(pod corev1.Pod) bool { return pod.Namespace+"/"+pod.Name == name })
	})
}

// isNews tells someone else's change to what an operator reads, apart from the restart itself.
func (all operators) isNews(write journal.Write) bool {
	restarting := slices.ContainsFunc(all, func(o operator) bool {
		switch write.Resource {
		case "pods", "replicasets.apps", "deployments.apps":
			return o.owns(write.Namespace, write.Name)
		case "endpoints", "endpointslices.discovery.k8s.io":
			return write.Namespace == o.Namespace && write.ByCluster()
		}
		return false
	})
	return write.Real() && !restarting && !all.wrote(write) && slices.ContainsFunc(all, func(o operator) bool { return slices.Contains(o.reads, write.Resource) })
}

// operators also brings the journal up to date.
func (c *Checker) operators(ctx context.Context) (found operators, err error) {
	deployments, deploymentsErr := c.Client.Typed.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	page, err := c.Journal.Sync(ctx, "pods")
	if err = errors.Join(deploymentsErr, err); err != nil {
		return nil, err
	}
	for _, deployment := range deployments.Items {
		o := operator{NamespacedName: types.NamespacedName{Namespace: deployment.Namespace, Name: deployment.Name}}
		chosen := slices.Contains(c.Settings.Deployments, o.String()) ||
			len(c.Settings.Deployments) == 0 && slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, func(container corev1.Container) bool { return c.IsBuilt(container.Image) })
		if !chosen || deployment.DeletionTimestamp != nil || *deployment.Spec.Replicas == 0 {
			continue
		}
		pods, err := c.Client.Typed.CoreV1().Pods(o.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
		if err != nil {
			return nil, err
		}
		o.pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		if o.learn(page.Pods, int(*deployment.Spec.Replicas)); len(o.reads) > 0 {
			found = append(found, o)
		}
	}
	return found, nil
}

func (o *operator) learn(activities map[string]journal.Activity, replicas int) {
	for name, activity := range activities {
		if namespace, pod, _ := strings.Cut(name, "/"); o.owns(namespace, pod) {
			o.reads, o.leases = append(o.reads, activity.Reads...), append(o.leases, activity.Leases...)
		}
	}
	slices.Sort(o.reads)
	slices.Sort(o.leases)
	o.reads, o.leases = slices.Compact(o.reads), slices.Compact(o.leases)
	ready, working := 0, false
	for _, pod := range o.pods {
		activity := activities[pod.Namespace+"/"+pod.Name]
		if podutils.IsPodReady(&pod) {
			ready++
		}
		working, o.grew, o.asked = working || len(activity.Reads) > 0, later(o.grew, activity.Grew), later(o.asked, activity.Last)
	}
	o.ready = ready >= replicas && working
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
