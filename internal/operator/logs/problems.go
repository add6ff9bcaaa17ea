package logs

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// reportNoPods says that there are none, and why if an owner failed to create them.
func (p *Pods) reportNoPods(ctx context.Context) {
	note := p.Subject + " has no pods"
	if p.Follow {
		note += " yet"
	}
	p.Emit(event.Note{Text: note})
	reported := map[types.UID]bool{}
	for _, refusal := range slices.Backward(p.events(ctx, p.Namespace, "reason=FailedCreate")) {
		if about := refusal.InvolvedObject; !reported[about.UID] && p.isOurs(ctx, about) {
			reported[about.UID] = true
			text := fmt.Sprintf("%s %s/%s cannot make its pods: %s", about.Kind, about.Namespace, about.Name, refusal.Message)
			p.Emit(event.Warning{Text: text})
		}
	}
}

func (p *Pods) followProblem(ctx context.Context, pod *followedPod) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-pod.gone:
			return
		case <-time.After(pollInterval):
			p.reportProblem(ctx, pod)
		}
	}
}

// reportProblem warns of what keeps a pod from running, unless it has said so before.
func (p *Pods) reportProblem(ctx context.Context, pod *followedPod) {
	latest := pod.latest.Load()
	var events []corev1.Event
	if latest.Status.Phase == corev1.PodPending {
		events = p.events(ctx, latest.Namespace, "involvedObject.uid="+string(latest.UID))
	}
	problem, _ := diagnose.PodProblem(latest, events)
	if problem != "" && problem != pod.problem {
		p.Emit(event.Warning{Text: fmt.Sprintf("Pod %s/%s %s", latest.Namespace, latest.Name, problem)})
	} else if problem == "" && latest.Status.Phase == corev1.PodPending && !p.Follow {
		p.Emit(event.Note{Text: fmt.Sprintf("Pod %s/%s has not started yet", latest.Namespace, latest.Name)})
	}
	pod.problem = problem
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
