package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/operator/logs"
	"github.com/seatrial/seatrial/internal/operator/panics"
)

// A loop is this many writes to one object, at this rate, that are still going on after this time or the patience.
const (
	loopWrites    = 30
	loopPerSecond = 3
	loopTime      = 3 * time.Second
)

// hasFailed reports whether the operator has crashed or is in an endless loop, and notes that in the outcome.
func (r *run) hasFailed(elapsed time.Duration) bool {
	if len(r.outcome.Failures) == 0 {
		r.outcome.Failures = slices.Concat(r.crashes(), r.loops(elapsed))
	}
	return len(r.outcome.Failures) > 0
}

func (r *run) loops(elapsed time.Duration) oracle.Symptoms {
	streak := r.world.LongestStreak(time.Now().Add(-time.Second))
	if elapsed < max(loopTime, r.script.Patience) || streak.Writes < max(loopWrites, int(loopPerSecond*elapsed.Seconds())) {
		return nil
	}
	text := fmt.Sprintf("the operator does not stop writing %s: %d times so far", streak.Object, streak.Writes)
	return oracle.Symptoms{{Type: oracle.Loop, Object: streak.Object, Text: text}}
}

func (r *run) crashes() oracle.Symptoms {
	for _, known := range r.pods() {
		pod := r.world.Find(workload.Ref{Kind: "Pod", Namespace: known.Namespace, Name: known.Name}).Pod()
		if pod == nil || pod.DeletionTimestamp != nil {
			continue
		}
		for i, status := range pod.Status.ContainerStatuses {
			ended := status.State.Terminated
			if i < len(known.Status.ContainerStatuses) && status.RestartCount > known.Status.ContainerStatuses[i].RestartCount {
				ended = cmp.Or(ended, status.LastTerminationState.Terminated)
			}
			if ended != nil && !ended.FinishedAt.Time.Before(r.began.Truncate(time.Second)) {
				text := fmt.Sprintf("the operator's container %s exits with status %d", status.Name, ended.ExitCode)
				return oracle.Symptoms{{Type: oracle.Crash, Path: fmt.Sprint(ended.ExitCode), Text: text}}
			}
		}
	}
	return nil
}

// findPanics reads what the operator has logged since the last time.
func (r *run) findPanics(ctx context.Context) {
	hasCrashed := len(r.outcome.Failures) > 0
	hasFault := slices.ContainsFunc(r.script.Steps, func(step workload.Step) bool { return step.Fault != nil })
	scanner := func() *panics.Scanner {
		return panics.NewScanner(func(found panics.Panic) {
			// Many programs log the stack of an error that they handle, as they should an injected one.
			if found.Exception != "" && !found.Fatal && hasFault {
				return
			}
			symptom := oracle.Symptom{Type: oracle.Panic, Path: found.Key(), Text: "the operator panics: " + found.Message}
			if found.Place != "" {
				symptom.Text += ", at " + found.Place
			}
			if !slices.Contains(r.outcome.Failures.IDs(), symptom.ID()) {
				r.outcome.Failures = append(r.outcome.Failures, symptom)
			}
		})
	}
	for _, pod := range r.pods() {
		for _, container := range pod.Spec.Containers {
			r.scanLog(ctx, pod, container.Name, hasCrashed, scanner())
		}
	}
}

// scanLog ignores errors, since a container that is being replaced has no log.
func (r *run) scanLog(ctx context.Context, pod corev1.Pod, container string, withPrevious bool, scanner *panics.Scanner) {
	key := pod.Name + "/" + container
	if r.cursors[key] == nil {
		r.cursors[key] = logs.NewCursor(r.began)
	}
	// What was logged between two runs belongs to neither.
	scan := func(written time.Time, line string) {
		if written.After(r.began) {
			scanner.Scan(written, line)
		}
	}
	if withPrevious {
		_ = r.cursors[key].Read(ctx, r.client, &pod, corev1.PodLogOptions{Container: container, Previous: true}, scan)
	}
	_ = r.cursors[key].Read(ctx, r.client, &pod, corev1.PodLogOptions{Container: container}, scan)
	scanner.Flush()
}
