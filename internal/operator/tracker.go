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

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	pollInterval = 100 * time.Millisecond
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
	// Deployments are NAMESPACE/NAME. If there are none, those that run a built image are chosen,
	// and if none of those reads from the API server, the components' other Deployments.
	Deployments []string
	IsBuilt     func(image string) bool
	// Quiet is the least time for which nothing must happen.
	Quiet time.Duration
	// Patience bounds the further wait of SettleUntil.
	Patience time.Duration
}

// Tracker finds, restarts and waits for the operators on one cluster. It is not safe for concurrent use.
type Tracker struct {
	client   kubernetes.Interface
	journal  Journal
	queues   Queues
	settings Settings
	// anyComponent says that no operator runs a built image.
	anyComponent bool
	histories    map[types.NamespacedName]*history
	// seen is how many of the journal's writes Settle has returned.
	seen int
}

// NewTracker takes the administrator's client. Call Discover before any other method.
func NewTracker(client kubernetes.Interface, journal Journal, queues Queues) *Tracker {
	return &Tracker{client: client, journal: journal, queues: queues, histories: map[types.NamespacedName]*history{}}
}

// Discover adopts the settings and returns the operators that they select.
func (t *Tracker) Discover(ctx context.Context, settings Settings) (Set, error) {
	t.settings, t.anyComponent = settings, false
	found, err := t.awaitFirstRequests(ctx)
	if err != nil || len(found) > 0 || len(settings.Deployments) > 0 {
		return found, err
	}
	t.anyComponent = true
	return t.awaitFirstRequests(ctx)
}

// awaitFirstRequests waits a while for selected Deployments that have made no request yet,
// since an operator is known only by its requests.
func (t *Tracker) awaitFirstRequests(ctx context.Context) (Set, error) {
	selected, err := t.deployments(ctx)
	if err != nil || len(selected) == 0 {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, firstRequestTimeout)
	defer cancel()
	// A time-out is no error: the caller says which operators are missing.
	_ = kube.Poll(waiting, func() (bool, error) {
		found, err := t.find(waiting)
		return len(found) >= max(1, len(t.settings.Deployments)), err
	})
	return t.find(ctx)
}

// find also brings the journal's writes up to date.
func (t *Tracker) find(ctx context.Context) (Set, error) {
	deployments, err := t.deployments(ctx)
	if err != nil {
		return nil, err
	}
	activities, err := t.journal.PodActivity(ctx)
	if err != nil {
		return nil, err
	}
	var found Set
	for _, deployment := range deployments {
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

// deployments returns those that are selected and are meant to have pods.
func (t *Tracker) deployments(ctx context.Context) ([]appsv1.Deployment, error) {
	all, err := t.client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all.Items, func(deployment appsv1.Deployment) bool {
		return !t.selects(deployment) || deployment.DeletionTimestamp != nil || *deployment.Spec.Replicas == 0
	}), nil
}

func (t *Tracker) selects(deployment appsv1.Deployment) bool {
	template := deployment.Spec.Template
	switch {
	case len(t.settings.Deployments) > 0:
		return slices.Contains(t.settings.Deployments, deployment.Namespace+"/"+deployment.Name)
	case t.anyComponent:
		return template.Annotations[annotation.Revision] != ""
	default:
		return slices.ContainsFunc(template.Spec.Containers, func(c corev1.Container) bool {
			return c.Image == imageset.HostName || t.settings.IsBuilt(c.Image)
		})
	}
}

func newOperator(deployment appsv1.Deployment, pods []corev1.Pod, activities map[string]journal.Activity) Operator {
	o := Operator{
		NamespacedName: types.NamespacedName{Namespace: deployment.Namespace, Name: deployment.Name},
		Pods: slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp != nil || kube.DeploymentOf(&pod) != deployment.Name
		}),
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

	readyPods, currentReads := 0, sets.New[string]()
	for _, pod := range o.Pods {
		if podutils.IsPodReady(&pod) {
			readyPods++
		}
		activity := activities[podKey(pod)]
		currentReads.Insert(activity.Reads...)
		if len(activity.Leases) > 0 {
			o.Leaders = append(o.Leaders, pod)
		}
		o.LastNewRead = later(o.LastNewRead, activity.Grew)
		o.LastRequest = later(o.LastRequest, activity.Last)
	}
	o.CurrentReads = sets.List(currentReads)
	o.Ready = readyPods >= int(*deployment.Spec.Replicas) && len(o.CurrentReads) > 0
	return o
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
