package panics

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/operator/logs"
	"github.com/seatrial/seatrial/internal/operator/panics"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	// retryInterval is the pause after a stream has ended while its container runs on.
	retryInterval = time.Second
	// drainTimeout is how long the stream of a pod that is gone may take to end.
	drainTimeout = 2 * time.Second
)

// follower scans the log of one of a pod's containers, through its restarts.
type follower struct {
	client  *kube.Client
	name    string
	cursor  *logs.Cursor
	scanner *panics.Scanner

	pod     atomic.Pointer[corev1.Pod]
	changed chan struct{}
	retired chan struct{}
	// following ends with stop.
	following context.Context
	stop      context.CancelFunc

	// finished is the id of a container that has ended, and whose log needs no more reading.
	finished string
}

func newFollower(ctx context.Context, run *check.Run, pod *corev1.Pod, name string, found *tally) *follower {
	f := &follower{
		client: run.Client, name: name, cursor: logs.NewCursor(run.Began),
		changed: make(chan struct{}, 1), retired: make(chan struct{}),
	}
	source := check.Container{Namespace: pod.Namespace, Pod: pod.Name, Name: name}
	f.scanner = panics.NewScanner(func(p panics.Panic) { found.add(source, p) })
	f.following, f.stop = context.WithCancel(ctx)
	f.pod.Store(pod)
	return f
}

// ignoreEnded leaves out the containers that have already ended. An operator may crash until what it needs is installed.
func (f *follower) ignoreEnded() {
	status := f.status()
	if status.State.Running == nil {
		f.finished = status.ContainerID
	} else if previous := status.LastTerminationState.Terminated; previous != nil {
		f.finished = previous.ContainerID
	}
}

func (f *follower) update(pod *corev1.Pod) {
	if f.pod.Swap(pod).ResourceVersion == pod.ResourceVersion {
		return
	}
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

// retire lets an open stream deliver the last lines of a pod that is gone.
func (f *follower) retire() {
	close(f.retired)
	time.AfterFunc(loadaware.Stretch(drainTimeout), f.stop)
}

func (f *follower) status() corev1.ContainerStatus {
	pod := f.pod.Load()
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == f.name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// follow returns when the follower is stopped or retired.
func (f *follower) follow() {
	for f.following.Err() == nil && !f.isRetired() {
		var again <-chan time.Time
		if err := f.read(f.following, true); err != nil || f.status().State.Running != nil {
			again = time.After(retryInterval)
		}
		select {
		case <-f.changed:
		case <-again:
		case <-f.retired:
		case <-f.following.Done():
		}
	}
	// Otherwise the stream may have been cut within a stack trace, which readRest goes on with.
	if f.isRetired() {
		f.scanner.Flush()
	}
}

func (f *follower) isRetired() bool {
	select {
	case <-f.retired:
		return true
	default:
		return false
	}
}

// readRest may be called once follow has returned.
func (f *follower) readRest(ctx context.Context) error {
	defer f.scanner.Flush()
	err := f.read(ctx, false)
	// These say that the pod or the container has gone meanwhile.
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsBadRequest(err) {
		return nil
	}
	pod := f.pod.Load()
	return fmt.Errorf("cannot read the log of the container %s of Pod %s/%s: %w", f.name, pod.Namespace, pod.Name, err)
}

func (f *follower) read(ctx context.Context, follow bool) error {
	pod, status := f.pod.Load(), f.status()
	if status.ContainerID == "" || status.ContainerID == f.finished {
		return nil
	}
	if previous := status.LastTerminationState.Terminated; previous != nil && previous.ContainerID != f.finished {
		// That container may have ended since the last read. If this fails, the kubelet has removed its log.
		_ = f.cursor.Read(ctx, f.client, pod, corev1.PodLogOptions{Container: f.name, Previous: true}, f.scanner.Scan)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		f.finished = previous.ContainerID
	}
	return f.cursor.Read(ctx, f.client, pod, corev1.PodLogOptions{Container: f.name, Follow: follow}, f.scanner.Scan)
}
