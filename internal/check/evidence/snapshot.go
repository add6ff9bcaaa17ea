package evidence

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
	"github.com/seatrial/seatrial/internal/suite"
)

const (
	maxLogLines   = 5000
	maxLoggedPods = 30
)

// snapshot is what the cluster held when a test failed.
type snapshot struct {
	suite.FailureContext
	// started is when the test began. since is that in whole seconds, as Kubernetes' timestamps count.
	started, since time.Time
	// namespaces are those that the test used.
	namespaces []string
	// objects and events are those to save. The events are in the order of time.
	objects []kube.Stored
	events  []corev1.Event
	// contents and allEvents have all that has been read, by namespace.
	contents  map[string][]kube.Stored
	allEvents map[string][]corev1.Event
	// pods are the test's, and components the project's.
	pods, components []loggedPod
}

type loggedPod struct {
	*corev1.Pod
	// logs and previousLogs are by container.
	logs, previousLogs map[string]string
}

// takeSnapshot reads the components with admin, since the test may have moved on to another cluster.
func takeSnapshot(ctx context.Context, admin *kube.Client, failure suite.FailureContext, started time.Time) *snapshot {
	s := newSnapshot(failure, started)
	for _, query := range failure.Touched {
		if query.Name != "" || query.Labels != "" {
			s.addSelected(ctx, query)
		}
	}
	s.namespaces = s.usedNamespaces(ctx)
	for _, namespace := range s.namespaces {
		s.addObjects(ctx, namespace)
		s.addEvents(ctx, namespace)
	}
	s.pods = testPods(s.objects)
	s.components = componentPods(ctx, admin)
	s.readLogs(ctx, failure.Client, s.pods)
	s.readLogs(ctx, admin, s.components)
	sortEvents(s.events)
	return s
}

func newSnapshot(failure suite.FailureContext, started time.Time) *snapshot {
	return &snapshot{
		FailureContext: failure, started: started, since: started.Truncate(time.Second),
		contents: map[string][]kube.Stored{}, allEvents: map[string][]corev1.Event{},
	}
}

func testPods(objects []kube.Stored) []loggedPod {
	var pods []loggedPod
	for _, object := range objects {
		if builtInKind(object) != "Pod" {
			continue
		}
		if pod := typed[corev1.Pod](object); !isComponent(pod) {
			pods = append(pods, loggedPod{Pod: pod})
		}
	}
	return pods
}

func componentPods(ctx context.Context, client *kube.Client) []loggedPod {
	all, err := client.Typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	var pods []loggedPod
	for _, pod := range all.Items {
		if isComponent(&pod) {
			pods = append(pods, loggedPod{Pod: &pod})
		}
	}
	return pods
}

func isComponent(pod *corev1.Pod) bool { return pod.Annotations[annotation.Revision] != "" }

// usedNamespaces may return any for a test that has none of its own.
func (s *snapshot) usedNamespaces(ctx context.Context) []string {
	names := sets.New(s.Namespace)
	for _, query := range s.Touched {
		names.Insert(query.Namespace)
		if query.Resource.GroupResource().String() == "namespaces" {
			names.Insert(query.Name)
		}
	}
	if s.Namespace == "" {
		names.Insert(s.userNamespaces(ctx)...)
	}
	return sets.List(names.Delete(""))
}

// userNamespaces returns all but Kubernetes' own and those of other tests.
func (s *snapshot) userNamespaces(ctx context.Context) []string {
	all, err := s.Client.Typed.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	var names []string
	for _, namespace := range all.Items {
		if !strings.HasPrefix(namespace.Name, "kube-") && !s.ofAnotherTest(namespace.Name) {
			names = append(names, namespace.Name)
		}
	}
	return names
}

// ofAnotherTest recognizes another test's namespace by its generated name.
func (s *snapshot) ofAnotherTest(namespace string) bool {
	return strings.HasPrefix(namespace, "chainsaw-") && namespace != s.Namespace &&
		!slices.ContainsFunc(s.Touched, func(query kube.Query) bool { return query.Namespace == namespace })
}

func (s *snapshot) add(object kube.Stored) {
	if !s.has(object.GetUID()) {
		s.objects = append(s.objects, object)
	}
}

func (s *snapshot) has(uid types.UID) bool {
	return slices.ContainsFunc(s.objects, func(object kube.Stored) bool { return object.GetUID() == uid })
}

func (s *snapshot) selected(ctx context.Context, query kube.Query) ([]kube.Stored, error) {
	var objects []kube.Stored
	err := s.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		for _, object := range found {
			objects = append(objects, kube.Stored{Unstructured: object, Resource: query.Resource})
		}
		return true, nil
	})
	return objects, err
}

func (s *snapshot) addSelected(ctx context.Context, query kube.Query) {
	objects, _ := s.selected(ctx, query)
	for _, object := range objects {
		s.add(object)
	}
}

// contentsOf reads a namespace once. An empty name stands for all namespaces.
func (s *snapshot) contentsOf(ctx context.Context, namespace string) []kube.Stored {
	if _, read := s.contents[namespace]; !read {
		s.contents[namespace], _ = s.Client.Contents(ctx, namespace)
	}
	return s.contents[namespace]
}

// eventsIn is contentsOf for events, which it sorts by time.
func (s *snapshot) eventsIn(ctx context.Context, namespace string) []corev1.Event {
	if events, read := s.allEvents[namespace]; read {
		return events
	}
	list, err := s.Client.Typed.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	sortEvents(list.Items)
	s.allEvents[namespace] = list.Items
	return list.Items
}

// addObjects takes all that is in the test's own namespace, and from another only what is new.
func (s *snapshot) addObjects(ctx context.Context, namespace string) {
	for _, object := range s.contentsOf(ctx, namespace) {
		inEveryNamespace := object.GetName() == "kube-root-ca.crt" || object.GetKind() == "ServiceAccount" && object.GetName() == "default"
		if !inEveryNamespace && (namespace == s.Namespace || !object.GetCreationTimestamp().Time.Before(s.since)) {
			s.add(object)
		}
	}
}

// addEvents takes those that are new, or about an object in the snapshot.
func (s *snapshot) addEvents(ctx context.Context, namespace string) {
	for _, event := range s.eventsIn(ctx, namespace) {
		if !lastSeen(event).Before(s.since) || s.has(event.InvolvedObject.UID) {
			s.events = append(s.events, event)
		}
	}
}

// sortEvents orders those of one second as they were stored, since most have no finer time.
func sortEvents(events []corev1.Event) {
	slices.SortStableFunc(events, func(a, b corev1.Event) int {
		stored, _ := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
		return cmp.Or(cmp.Compare(lastSeen(a).Unix(), lastSeen(b).Unix()), stored)
	})
}

func lastSeen(event corev1.Event) time.Time {
	times := []time.Time{event.CreationTimestamp.Time, event.LastTimestamp.Time, event.EventTime.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// readLogs reads what the pods wrote during the test. It sorts those with a problem
// first, so that they are not the ones left out if there are too many.
func (s *snapshot) readLogs(ctx context.Context, client *kube.Client, pods []loggedPod) {
	rank := func(pod loggedPod) int {
		if problem, _ := diagnose.PodProblem(pod.Pod, nil); problem != "" {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(pods, func(a, b loggedPod) int { return rank(a) - rank(b) })
	var readers sync.WaitGroup
	for i := range min(len(pods), maxLoggedPods) {
		readers.Go(func() { pods[i].readLogs(ctx, client, s.since) })
	}
	readers.Wait()
}

func (p *loggedPod) readLogs(ctx context.Context, client *kube.Client, since time.Time) {
	p.logs, p.previousLogs = map[string]string{}, map[string]string{}
	for _, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		options := corev1.PodLogOptions{Container: status.Name, TailLines: new(int64(maxLogLines)), SinceTime: &metav1.Time{Time: since}}
		p.logs[status.Name] = diagnose.Log(ctx, client, p.Pod, options)
		if status.LastTerminationState.Terminated != nil {
			options.Previous = true
			p.previousLogs[status.Name] = diagnose.Log(ctx, client, p.Pod, options)
		}
	}
}
