package operator

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	pollInterval = 50 * time.Millisecond
	// restartTimeout bounds both the stopping of old pods and the wait for new ones.
	restartTimeout = 2 * time.Minute
	// firstRequestTimeout is how long a ready pod gets to make its first request.
	firstRequestTimeout = 10 * time.Second
)

// Journal is what a Tracker needs of a recorder.Recorder.
type Journal interface {
	// PodActivity also brings Writes up to date.
	PodActivity(ctx context.Context) (map[string]journal.Activity, error)
	Writes() []journal.Write
}

// Settings say which Deployments are operators, and when they count as settled.
type Settings struct {
	// Deployments are NAMESPACE/NAME. If there are none, those that run a built image are chosen.
	Deployments []string
	IsBuilt     func(image string) bool
	// Quiet is how long nothing must happen.
	Quiet time.Duration
}

// Tracker finds, restarts and waits for the operators on one cluster. It is not safe for concurrent use.
type Tracker struct {
	client   kubernetes.Interface
	journal  Journal
	settings Settings
	// seen is how many of the journal's writes Settle has returned.
	seen int
}

// NewTracker takes the administrator's client. Call Discover before any other method.
func NewTracker(client kubernetes.Interface, journal Journal) *Tracker {
	return &Tracker{client: client, journal: journal}
}

// Discover adopts the settings and returns the operators that they select. An operator is
// known only by its requests, so it waits a while for those that have not made one yet.
func (t *Tracker) Discover(ctx context.Context, settings Settings) (Set, error) {
	t.settings = settings
	waiting, cancel := context.WithTimeout(ctx, firstRequestTimeout)
	defer cancel()
	// A time-out is no error: the caller says which operators are missing.
	_ = kube.Poll(waiting, func() (bool, error) {
		found, err := t.find(waiting)
		return len(found) >= max(1, len(settings.Deployments)), err
	})
	return t.find(ctx)
}

// find also brings the journal's writes up to date.
func (t *Tracker) find(ctx context.Context) (Set, error) {
	deployments, err := t.client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	activities, err := t.journal.PodActivity(ctx)
	if err != nil {
		return nil, err
	}
	var found Set
	for _, deployment := range deployments.Items {
		if !t.settings.selects(deployment) || deployment.DeletionTimestamp != nil || *deployment.Spec.Replicas == 0 {
			continue
		}
		selector := metav1.FormatLabelSelector(deployment.Spec.Selector)
		pods, err := t.client.CoreV1().Pods(deployment.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return nil, err
		}
		if o := newOperator(deployment, pods.Items, activities); len(o.Reads) > 0 {
			found = append(found, o)
		}
	}
	return found, nil
}

func (s Settings) selects(deployment appsv1.Deployment) bool {
	if len(s.Deployments) > 0 {
		return slices.Contains(s.Deployments, deployment.Namespace+"/"+deployment.Name)
	}
	return slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, func(c corev1.Container) bool { return s.IsBuilt(c.Image) })
}

func newOperator(deployment appsv1.Deployment, pods []corev1.Pod, activities map[string]journal.Activity) Operator {
	o := Operator{
		NamespacedName: types.NamespacedName{Namespace: deployment.Namespace, Name: deployment.Name},
		Pods:           slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }),
	}
	// Earlier pods count too, since a new one may not have started all of its watches yet.
	reads, leases := sets.New[string](), sets.New[string]()
	for pod, activity := range activities {
		if o.ownsPod(pod) {
			reads.Insert(activity.Reads...)
			leases.Insert(activity.Leases...)
		}
	}
	o.Reads, o.Leases = sets.List(reads), sets.List(leases)

	readyPods, reading := 0, false
	for _, pod := range o.Pods {
		if podutils.IsPodReady(&pod) {
			readyPods++
		}
		activity := activities[podKey(pod)]
		reading = reading || len(activity.Reads) > 0
		o.LastNewRead = later(o.LastNewRead, activity.Grew)
		o.LastRequest = later(o.LastRequest, activity.Last)
	}
	o.Ready = readyPods >= int(*deployment.Spec.Replicas) && reading
	return o
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
