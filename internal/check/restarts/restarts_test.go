package restarts

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/fakeapi"
)

const headline = "the container main of the component's Pod ops/manager restarted "

// pod has a container with the given id, whose predecessor crashed if it has an id too.
func pod(id, previousID string, changes ...func(*corev1.Pod)) *corev1.Pod {
	status := corev1.ContainerStatus{Name: "main", ContainerID: id}
	if previousID != "" {
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ContainerID: previousID, ExitCode: 2, Reason: "Error"}
	}
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "manager", Annotations: map[string]string{annotation.Revision: "1"}},
		Spec:       corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways, Containers: []corev1.Container{{Name: "main", Image: "v1"}}},
		Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}},
	}
	for _, change := range changes {
		change(p)
	}
	return p
}

func exited(code int32) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		status := &p.Status.ContainerStatuses[0]
		status.State.Terminated = &corev1.ContainerStateTerminated{ContainerID: status.ContainerID, ExitCode: code, Reason: "Done"}
	}
}

func fakeLog(_ context.Context, _ *corev1.Pod, _ string, previous bool) []string {
	if previous {
		return nil
	}
	return []string{"current log"}
}

func TestWhichEndsAreRestarts(t *testing.T) {
	deleted := func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Now()) }
	newImage := func(p *corev1.Pod) { p.Spec.Containers[0].Image = "v2" }
	onFailure := func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyOnFailure }
	never := func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever }
	sidecar := func(p *corev1.Pod) { p.Spec.Containers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways) }
	asInit := func(p *corev1.Pod) { p.Spec.InitContainers, p.Spec.Containers = p.Spec.Containers, nil }
	const crashed = "during the run; it exited with code 2 (Error)"
	const ended = "once during the run; it exited with code 0 (Done)\n  current log"
	for name, c := range map[string]struct {
		states []*corev1.Pod
		want   string
	}{
		"before the run":      {[]*corev1.Pod{pod("b", "a")}, ""},
		"one crash":           {[]*corev1.Pod{pod("c", "b"), pod("c", "b")}, "once " + crashed},
		"two crashes":         {[]*corev1.Pod{pod("c", "b"), pod("d", "c")}, "2 times " + crashed},
		"a clean exit":        {[]*corev1.Pod{pod("b", "", exited(0)), pod("c", "b")}, ended},
		"deletion":            {[]*corev1.Pod{pod("b", "", exited(143), deleted)}, ""},
		"crash then deletion": {[]*corev1.Pod{pod("c", "b", deleted)}, "once " + crashed},
		"a new image":         {[]*corev1.Pod{pod("c", "b", newImage)}, ""},
		"a finished job":      {[]*corev1.Pod{pod("b", "", exited(0), onFailure)}, ""},
		"a retried job":       {[]*corev1.Pod{pod("c", "b", onFailure)}, "once " + crashed},
		"a failed job":        {[]*corev1.Pod{pod("b", "", exited(1), never)}, ""},
		"an init container":   {[]*corev1.Pod{pod("b", "", exited(0), asInit)}, ""},
		"a sidecar":           {[]*corev1.Pod{pod("b", "", exited(0), sidecar, asInit)}, ended},
	} {
		d := newDetector(fakeLog)
		d.ignorePast([]*corev1.Pod{pod("b", "a")})
		d.observe(t.Context(), c.states)
		if got := strings.TrimPrefix(strings.Join(d.describe(), "\n"), headline); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARestartIsAWarningOrAFailure(t *testing.T) {
	for _, c := range []struct {
		failOnRestart      bool
		warnings, failures int
	}{{false, 1, 0}, {true, 0, 1}} {
		var current atomic.Pointer[corev1.Pod]
		current.Store(pod("a", ""))
		client := fakeapi.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			notAComponent := current.Load().DeepCopy()
			notAComponent.Name, notAComponent.Annotations = "bystander", nil
			fakeapi.Static(map[string]any{"/api/v1/pods": fakeapi.List("Pod", current.Load(), notAComponent)})(w, r)
		})
		var warnings []string
		emit := func(e event.Event) { warnings = append(warnings, e.(event.Warning).Text) }
		checker := New(check.Options{FailOnRestart: c.failOnRestart})
		checker.Start(t.Context(), &check.Run{Client: client, Emit: emit})
		current.Store(pod("b", "a"))
		var report check.Report
		if err := checker.Finish(t.Context(), &report); err != nil || len(warnings) != c.warnings || len(report.Failed) != c.failures {
			t.Fatalf("%+v: got the warnings %q, the failures %+v and %v", c, warnings, report.Failed, err)
		}
		messages := warnings
		for _, result := range report.Failed {
			messages = append(messages, result.Failures[0].Message)
		}
		if !strings.HasPrefix(messages[0], headline+"once") {
			t.Errorf("%+v: got %q", c, messages)
		}
	}
}
