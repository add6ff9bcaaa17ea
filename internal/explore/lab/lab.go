// Package lab plays steps on throwaway clusters. It injects their faults, waits for the
// operator to settle after each, and puts the cluster back as it was.
package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/explore/world"
	"github.com/seatrial/seatrial/internal/journal/recorder"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/operator"
	"github.com/seatrial/seatrial/internal/operator/logs"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/secretwatch"
)

// startQuiet is how long a new pod of the operator must have read nothing new to count as started.
const startQuiet = 150 * time.Millisecond

// Lab is a cluster with the project installed. It is not safe for concurrent use.
type Lab struct {
	profile string
	project *project.Project
	env     *environment.Environment
	client  *kube.Client
	server  Server

	tracker   *operator.Tracker
	operators operator.Set
	startup   world.Startup
	// cursors has the position in each container's log.
	cursors map[string]*logs.Cursor
	// variables are for the command that prints the state outside the cluster, and outsideBefore is that at first, by namespace.
	variables     []string
	outsideBefore map[string]world.Fields
	// spoilt says that a run has left something that could not be undone.
	spoilt bool
}

// activity gives a Tracker the pods' activity without their writes, which a Lab follows itself.
type activity struct{ client *kube.Client }

func (a activity) PodActivity(ctx context.Context) (map[string]journal.Activity, error) {
	return recorder.PodActivity(ctx, a.client)
}

func (activity) Writes() []journal.Write { return nil }

// findOperators takes a Lab whose environment has converged.
func (l *Lab) findOperators(ctx context.Context) error {
	l.client, l.server = l.env.Client(), Server{l.env.Client()}
	l.outsideBefore = map[string]world.Fields{}
	l.tracker = operator.NewTracker(l.client.Typed, activity{l.client}, operator.NewMetrics(l.client))
	secretwatch.Sync(ctx, l.client, l.env.Secrets())
	settings := l.project.Explore
	isBuilt := func(image string) bool {
		_, built := l.env.State().Images.Running(image)
		return built
	}
	found, err := l.tracker.Discover(ctx, operator.Settings{Deployments: settings.Deployments, IsBuilt: isBuilt, Quiet: startQuiet})
	if err != nil {
		return err
	}
	if err := found.Validate(settings.Deployments, isBuilt, "explore", "explore"); err != nil {
		return input.Errorf(settings.At, "%v", err)
	}
	if err := l.awaitOperators(ctx); err != nil {
		return err
	}
	l.tracker.ExpectOnly(l.operators)
	return nil
}

func (l *Lab) awaitOperators(ctx context.Context) error {
	operators, _, err := l.tracker.Settle(ctx)
	if err != nil {
		return err
	}
	l.operators, l.cursors = operators, map[string]*logs.Cursor{}
	return nil
}

// RestartOperator replaces its pods. Nothing that the old ones do on their way out has an effect on the cluster.
func (l *Lab) RestartOperator(ctx context.Context) error {
	err := l.restart(ctx, func() error { return nil })
	l.spoilt = l.spoilt || err != nil
	return err
}

// restart calls meanwhile when the old pods are cut off, and before the new ones start.
func (l *Lab) restart(ctx context.Context, meanwhile func() error) error {
	var names []string
	for _, pod := range l.pods() {
		names = append(names, pod.Namespace+"/"+pod.Name)
	}
	if err := l.server.fence(ctx, names); err != nil {
		return err
	}
	if err := l.releaseOldLocks(ctx); err != nil {
		return err
	}
	if err := meanwhile(); err != nil {
		return err
	}
	if err := l.tracker.Restart(ctx); err != nil {
		return fmt.Errorf("restarting the operator: %w", err)
	}
	return l.awaitOperators(ctx)
}

// releaseOldLocks frees the ConfigMaps with which older operators elect a leader. The Tracker frees only Leases.
func (l *Lab) releaseOldLocks(ctx context.Context) error {
	const key = resourcelock.LeaderElectionRecordAnnotationKey
	for _, pod := range l.pods() {
		configMaps := l.client.Typed.CoreV1().ConfigMaps(pod.Namespace)
		all, err := configMaps.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, lock := range all.Items {
			if !strings.Contains(lock.Annotations[key], pod.Name) {
				continue
			}
			patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "{}"}}}`, key)
			if _, err := configMaps.Patch(ctx, lock.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Lab) pods() []corev1.Pod {
	var pods []corev1.Pod
	for _, o := range l.operators {
		pods = append(pods, o.Pods...)
	}
	return pods
}

func (l *Lab) accounts() []string {
	var accounts []string
	for _, pod := range l.pods() {
		accounts = append(accounts, serviceaccount.MakeUsername(pod.Namespace, pod.Spec.ServiceAccountName))
	}
	return accounts
}

// Reads reports whether the operator has got, listed or watched a resource.
func (l *Lab) Reads(resource string) bool {
	return slices.ContainsFunc(l.operators, func(o operator.Operator) bool { return slices.Contains(o.Reads, resource) })
}

func (l *Lab) isWorking(ctx context.Context) bool {
	return slices.ContainsFunc(l.operators, func(o operator.Operator) bool { return l.tracker.Queues(ctx, o) == operator.Working })
}

// IsSpoilt reports whether a run has left the cluster unfit for another.
func (l *Lab) IsSpoilt() bool { return l.spoilt }

// Operators names the Deployments that faults are aimed at.
func (l *Lab) Operators() string {
	var names []string
	for _, o := range l.operators {
		names = append(names, o.String())
	}
	return strings.Join(names, ", ")
}

// Secrets has the values of all Secrets that the cluster has had.
func (l *Lab) Secrets() *secret.Set { return l.env.Secrets() }

func (l *Lab) close(ctx context.Context) {
	_ = l.env.Close(ctx) // It fails only for an environment that is to stay up.
}
