package logs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
)

// pollInterval is how often to look for what no change to a pod announces.
const pollInterval = time.Second

// Pods reads the logs of the pods that descend from some objects.
type Pods struct {
	Client *kube.Client
	Options
	Emit event.Sink
	// Subject names the pods' owner in a sentence.
	Subject string
	// Owners is asked again when a pod appears. Without it, all pods of Namespace count.
	Owners    func(context.Context) ([]corev1.ObjectReference, error)
	Namespace string
	// BeforeReading is called before each container's log is followed.
	BeforeReading func(context.Context)

	lineage lineage
	// seen has every pod in the namespace. It is nil for those that are not ours.
	seen map[types.UID]*followedPod
	// containers counts those that have been seen. From the second on, lines get a prefix.
	containers atomic.Int64
	start      time.Time
}

type followedPod struct {
	latest     atomic.Pointer[corev1.Pod]
	containers []*container
	gone       chan struct{}
	// problem is the last that was reported.
	problem string
}

// Read returns at the end of the logs or, with Follow, of ctx.
func (p *Pods) Read(ctx context.Context) error {
	p.seen, p.start = map[types.UID]*followedPod{}, p.since()
	p.lineage = lineage{client: p.Client, owners: map[types.UID][]metav1.OwnerReference{}}
	var followers sync.WaitGroup
	defer followers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	first := true
	query := kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: p.Namespace}
	return p.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		arrived, err := p.update(ctx, found)
		if err != nil && !first && kube.Transient(err) {
			return false, nil // The next change brings these pods again.
		}
		if err != nil {
			return false, err
		}
		if first {
			first = false
			if err := p.readSoFar(ctx, arrived); err != nil {
				return false, err
			}
		}
		if !p.Follow {
			return true, nil
		}
		p.startFollowers(ctx, &followers, arrived)
		return false, nil
	})
}

func (p *Pods) startFollowers(ctx context.Context, followers *sync.WaitGroup, pods []*followedPod) {
	for _, pod := range pods {
		followers.Go(func() { p.followProblem(ctx, pod) })
		for _, c := range pod.containers {
			followers.Go(func() { c.follow(ctx) })
		}
	}
}

// update takes in the pods that exist now, and returns those of ours that are new.
func (p *Pods) update(ctx context.Context, found []*unstructured.Unstructured) ([]*followedPod, error) {
	if p.Owners != nil && (len(found) == 0 || slices.ContainsFunc(found, p.isNew)) {
		owners, err := p.Owners(ctx)
		if err != nil {
			return nil, err
		}
		p.lineage.ancestors = owners
	}
	var arrived []*followedPod
	for _, object := range found {
		isNew := p.isNew(object)
		if isNew {
			p.seen[object.GetUID()] = p.followIfOurs(ctx, object)
		}
		pod := p.seen[object.GetUID()]
		if pod == nil {
			continue
		}
		if err := p.refresh(pod, object); err != nil {
			return nil, err
		}
		if isNew {
			arrived = append(arrived, pod)
		}
	}
	p.forgetAllBut(found)
	return arrived, nil
}

func (p *Pods) isNew(object *unstructured.Unstructured) bool {
	_, known := p.seen[object.GetUID()]
	return !known
}

// followIfOurs returns nil for a pod that descends from none of the owners.
func (p *Pods) followIfOurs(ctx context.Context, pod *unstructured.Unstructured) *followedPod {
	p.lineage.owners[pod.GetUID()] = pod.GetOwnerReferences()
	reference := corev1.ObjectReference{
		APIVersion: "v1", Kind: "Pod", Namespace: pod.GetNamespace(), Name: pod.GetName(), UID: pod.GetUID(),
	}
	if !p.isOurs(ctx, reference) {
		return nil
	}
	return &followedPod{gone: make(chan struct{})}
}

// forgetAllBut ends the followers of the pods that have been deleted.
func (p *Pods) forgetAllBut(found []*unstructured.Unstructured) {
	present := map[types.UID]bool{}
	for _, object := range found {
		present[object.GetUID()] = true
	}
	for uid, pod := range p.seen {
		if present[uid] {
			continue
		}
		delete(p.seen, uid)
		delete(p.lineage.owners, uid)
		if pod != nil {
			close(pod.gone)
		}
	}
}

func (p *Pods) isOurs(ctx context.Context, object corev1.ObjectReference) bool {
	return p.Owners == nil || p.lineage.descends(ctx, object)
}

// refresh stores the pod's new state, and wakes its containers' followers.
func (p *Pods) refresh(pod *followedPod, object *unstructured.Unstructured) error {
	earlier := pod.latest.Load()
	if earlier != nil && earlier.ResourceVersion == object.GetResourceVersion() {
		return nil
	}
	var latest corev1.Pod
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &latest); err != nil {
		return err
	}
	pod.latest.Store(&latest)
	if earlier == nil {
		for _, spec := range slices.Concat(latest.Spec.InitContainers, latest.Spec.Containers) {
			c := &container{Pods: p, pod: pod, name: spec.Name, changed: make(chan struct{}, 1), last: p.start}
			pod.containers = append(pod.containers, c)
			p.containers.Add(1)
		}
	}
	for _, c := range pod.containers {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
	return nil
}

// readSoFar reads one log after another, and then says what is wrong.
func (p *Pods) readSoFar(ctx context.Context, pods []*followedPod) error {
	var errs []error
	restarted := false
	for _, pod := range pods {
		for _, c := range pod.containers {
			restarted = restarted || c.status().LastTerminationState.Terminated != nil
			errs = append(errs, c.readSoFar(ctx))
		}
	}
	for _, pod := range pods {
		p.reportProblem(ctx, pod)
	}
	if len(pods) == 0 {
		p.reportNoPods(ctx)
	} else if p.Previous && !restarted {
		p.Emit(event.Note{Text: "no container of " + p.Subject + " has restarted"})
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(errs...)
}
