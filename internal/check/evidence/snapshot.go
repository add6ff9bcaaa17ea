package evidence

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
	"github.com/seatrial/seatrial/internal/suite"
)

const (
	keptLogLines   = 5000
	mostLoggedPods = 30
)

// snapshot is what the cluster held when a test failed.
type snapshot struct {
	suite.FailureContext
	since   time.Time
	objects []*unstructured.Unstructured
	// events are in the order of time.
	events           []corev1.Event
	pods, components []loggedPod
}

type loggedPod struct {
	*corev1.Pod
	// logs and previousLogs are by container.
	logs, previousLogs map[string]string
}

func (c *Collector) takeSnapshot(ctx context.Context, failure suite.FailureContext, since time.Time) *snapshot {
	// Kubernetes' timestamps count whole seconds.
	s := &snapshot{FailureContext: failure, since: since.Truncate(time.Second)}
	for _, query := range failure.Touched {
		if query.Name != "" || query.Labels != "" {
			s.addSelected(ctx, query)
		}
	}
	for _, namespace := range s.namespaces(ctx) {
		s.addNamespace(ctx, namespace)
	}
	for _, object := range s.objects {
		var pod corev1.Pod
		isPod := object.GetAPIVersion() == "v1" && object.GetKind() == "Pod"
		if isPod && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) == nil && !isComponent(&pod) {
			s.pods = append(s.pods, loggedPod{Pod: &pod})
		}
	}
	if all, err := c.Client.Typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{}); err == nil {
		for i := range all.Items {
			if isComponent(&all.Items[i]) {
				s.components = append(s.components, loggedPod{Pod: &all.Items[i]})
			}
		}
	}
	s.readLogs(ctx, failure.Client, s.pods)
	s.readLogs(ctx, c.Client, s.components)
	slices.SortStableFunc(s.events, func(a, b corev1.Event) int { return lastSeen(a).Compare(lastSeen(b)) })
	return s
}

func isComponent(pod *corev1.Pod) bool { return pod.Annotations[annotation.Revision] != "" }

func (s *snapshot) namespaces(ctx context.Context) []string {
	names := []string{s.Namespace}
	for _, query := range s.Touched {
		if names = append(names, query.Namespace); query.Resource.GroupResource().String() == "namespaces" {
			names = append(names, query.Name)
		}
	}
	if s.Namespace == "" {
		if all, err := s.Client.Typed.CoreV1().Namespaces().List(ctx, metav1.ListOptions{}); err == nil {
			for _, namespace := range all.Items {
				if !strings.HasPrefix(namespace.Name, "kube-") && !s.ofAnotherTest(namespace.Name) {
					names = append(names, namespace.Name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// ofAnotherTest knows such a namespace by its generated name.
func (s *snapshot) ofAnotherTest(namespace string) bool {
	return strings.HasPrefix(namespace, "chainsaw-") && namespace != s.Namespace &&
		!slices.ContainsFunc(s.Touched, func(query kube.Query) bool { return query.Namespace == namespace })
}

func (s *snapshot) add(object *unstructured.Unstructured) {
	if !s.has(object.GetUID()) {
		s.objects = append(s.objects, object)
	}
}

func (s *snapshot) has(uid types.UID) bool {
	return slices.ContainsFunc(s.objects, func(object *unstructured.Unstructured) bool { return object.GetUID() == uid })
}

func (s *snapshot) addSelected(ctx context.Context, query kube.Query) {
	_ = s.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		for _, object := range found {
			s.add(object)
		}
		return true, nil
	})
}

// addNamespace takes all of the test's own, and of another only what is new.
func (s *snapshot) addNamespace(ctx context.Context, namespace string) {
	contents, _ := s.Client.Contents(ctx, namespace)
	for _, object := range contents {
		inEveryNamespace := object.GetName() == "kube-root-ca.crt" || object.GetKind() == "ServiceAccount" && object.GetName() == "default"
		if !inEveryNamespace && (namespace == s.Namespace || !object.GetCreationTimestamp().Time.Before(s.since)) {
			s.add(object.Unstructured)
		}
	}
	if events, err := s.Client.Typed.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{}); err == nil {
		for _, event := range events.Items {
			if !lastSeen(event).Before(s.since) || s.has(event.InvolvedObject.UID) {
				s.events = append(s.events, event)
			}
		}
	}
}

func lastSeen(event corev1.Event) time.Time {
	times := []time.Time{event.CreationTimestamp.Time, event.LastTimestamp.Time, event.EventTime.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// readLogs reads what the pods wrote during the test. Of many, those in trouble come first.
func (s *snapshot) readLogs(ctx context.Context, client *kube.Client, pods []loggedPod) {
	rank := func(pod loggedPod) int {
		sentence, _ := diagnose.PodProblem(pod.Pod, nil)
		return -min(len(sentence), 1)
	}
	slices.SortStableFunc(pods, func(a, b loggedPod) int { return rank(a) - rank(b) })
	var readers sync.WaitGroup
	for i := range pods[:min(len(pods), mostLoggedPods)] {
		pod := &pods[i]
		pod.logs, pod.previousLogs = map[string]string{}, map[string]string{}
		readers.Go(func() {
			for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
				options := corev1.PodLogOptions{Container: status.Name, TailLines: new(int64(keptLogLines)), SinceTime: &metav1.Time{Time: s.since}}
				pod.logs[status.Name] = diagnose.Log(ctx, client, pod.Pod, options)
				if status.LastTerminationState.Terminated != nil {
					options.Previous = true
					pod.previousLogs[status.Name] = diagnose.Log(ctx, client, pod.Pod, options)
				}
			}
		})
	}
	readers.Wait()
}
