package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// recheck is how often to look for what no change to a pod announces.
const recheck = time.Second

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
	// seen has every pod that has been judged, and nil for another's.
	seen map[types.UID]*followedPod
	// containers counts those that have been seen. From the second on, lines get a prefix.
	containers atomic.Int64
	start      time.Time
}

type followedPod struct {
	latest     atomic.Pointer[corev1.Pod]
	containers []*container
	gone       chan struct{}
	// trouble is what has last been said of it.
	trouble string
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
		if err == nil && first {
			err, first = p.readSoFar(ctx, arrived), false
		}
		if err != nil || !p.Follow {
			return true, err
		}
		for _, pod := range arrived {
			followers.Go(func() { p.followTrouble(ctx, pod) })
			for _, c := range pod.containers {
				followers.Go(func() { c.follow(ctx) })
			}
		}
		return false, nil
	})
}

// update returns those of our pods that are new.
func (p *Pods) update(ctx context.Context, found []*unstructured.Unstructured) (arrived []*followedPod, err error) {
	present, strangers := map[types.UID]bool{}, false
	for _, object := range found {
		_, known := p.seen[object.GetUID()]
		present[object.GetUID()], strangers = true, strangers || !known
	}
	if p.Owners != nil && (strangers || len(found) == 0) {
		if p.lineage.ancestors, err = p.Owners(ctx); err != nil {
			return nil, err
		}
	}
	for _, object := range found {
		uid := object.GetUID()
		pod, known := p.seen[uid]
		if !known {
			p.lineage.owners[uid] = object.GetOwnerReferences()
			if p.seen[uid] = nil; p.isOurs(ctx, corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: object.GetNamespace(), Name: object.GetName(), UID: uid}) {
				pod = &followedPod{gone: make(chan struct{})}
				p.seen[uid], arrived = pod, append(arrived, pod)
			}
		}
		if pod != nil {
			err = errors.Join(err, p.refresh(pod, object))
		}
	}
	for uid, pod := range p.seen {
		if !present[uid] {
			if delete(p.seen, uid); pod != nil {
				close(pod.gone)
			}
			delete(p.lineage.owners, uid)
		}
	}
	return arrived, err
}

func (p *Pods) isOurs(ctx context.Context, object corev1.ObjectReference) bool {
	return p.Owners == nil || p.lineage.descends(ctx, object)
}

func (p *Pods) refresh(pod *followedPod, object *unstructured.Unstructured) error {
	earlier := pod.latest.Load()
	if earlier != nil && earlier.ResourceVersion == object.GetResourceVersion() {
		return nil
	}
	var latest corev1.Pod
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &latest)
	if pod.latest.Store(&latest); earlier == nil {
		for _, spec := range slices.Concat(latest.Spec.InitContainers, latest.Spec.Containers) {
			pod.containers = append(pod.containers, &container{Pods: p, pod: pod, name: spec.Name, changed: make(chan struct{}, 1), last: p.start})
			p.containers.Add(1)
		}
	}
	for _, c := range pod.containers {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
	return err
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
		p.tellTrouble(ctx, pod)
	}
	if len(pods) == 0 {
		p.tellAbsence(ctx)
	} else if p.Previous && !restarted {
		p.Emit(event.Note{Text: "no container of " + p.Subject + " has restarted"})
	}
	return cmp.Or(context.Cause(ctx), errors.Join(errs...))
}

func (p *Pods) tellAbsence(ctx context.Context) {
	p.Emit(event.Note{Text: p.Subject + " has no pods" + map[bool]string{true: " yet"}[p.Follow]})
	told := map[types.UID]bool{}
	for _, refusal := range slices.Backward(p.events(ctx, p.Namespace, "reason=FailedCreate")) {
		if about := refusal.InvolvedObject; !told[about.UID] && p.isOurs(ctx, about) {
			told[about.UID] = true
			p.Emit(event.Warning{Text: fmt.Sprintf("%s %s/%s cannot make its pods: %s", about.Kind, about.Namespace, about.Name, refusal.Message)})
		}
	}
}

func (p *Pods) followTrouble(ctx context.Context, pod *followedPod) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-pod.gone:
			return
		case <-time.After(recheck):
			p.tellTrouble(ctx, pod)
		}
	}
}

func (p *Pods) tellTrouble(ctx context.Context, pod *followedPod) {
	latest := pod.latest.Load()
	var events []corev1.Event
	if latest.Status.Phase == corev1.PodPending {
		events = p.events(ctx, latest.Namespace, "involvedObject.uid="+string(latest.UID))
	}
	trouble, _ := diagnose.PodProblem(latest, events)
	if trouble != "" && trouble != pod.trouble {
		p.Emit(event.Warning{Text: fmt.Sprintf("Pod %s/%s %s", latest.Namespace, latest.Name, trouble)})
	} else if trouble == "" && latest.Status.Phase == corev1.PodPending && !p.Follow {
		p.Emit(event.Note{Text: fmt.Sprintf("Pod %s/%s has not started yet", latest.Namespace, latest.Name)})
	}
	pod.trouble = trouble
}

// events returns them in the order of time, or none if they cannot be read.
func (p *Pods) events(ctx context.Context, namespace, fields string) []corev1.Event {
	list, err := p.Client.Typed.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: fields})
	if err != nil {
		return nil
	}
	slices.SortStableFunc(list.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	return list.Items
}
