package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/kube"
)

func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return &value
}

// container returns the status of a running pod with one container.
func container(fields string) string {
	return "{phase: Running, containerStatuses: [{name: app, image: web, " + fields + "}]}"
}

func warning(uid types.UID, reason, message string) corev1.Event {
	return corev1.Event{InvolvedObject: corev1.ObjectReference{UID: uid}, Type: corev1.EventTypeWarning, Reason: reason, Message: message}
}

func TestPodProblem(t *testing.T) {
	events := []corev1.Event{
		warning("pod", "Failed", "Failed to pull: not found"),
		warning("pod", "Unhealthy", "Readiness probe failed"),
		warning("pod", "FailedMount", "the latest warning"),
		warning("pod", NotEnforced, "an ignored setting"),
		warning("pod", "FailedScheduling", "an earlier lack of nodes"),
		warning("other", "Failed", "about another pod"),
	}
	for _, c := range []struct{ status, want, wantContainer string }{
		{status: "{phase: Running, conditions: [{type: Ready, status: 'True'}]}"},
		{status: "{phase: Succeeded}"},
		{status: "{conditions: [{type: PodScheduled, status: 'False', message: no nodes}]}", want: "cannot be scheduled: no nodes"},
		{status: "{phase: Failed, reason: Evicted}", want: "has failed: Evicted"},
		{status: "{phase: Pending}", want: "cannot start: the latest warning"},
		{status: container("state: {running: {}}"), want: "is not ready: Readiness probe failed"},
		{status: container("state: {waiting: {reason: ImagePullBackOff}}"), want: "cannot pull the image web: Failed to pull: not found"},
		{status: container("state: {waiting: {reason: RunContainerError, message: why}}"), want: "cannot start the container app: why"},
		{
			status:        container("restartCount: 2, state: {waiting: {}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}"),
			want:          "has a container app that exited with code 137 (OOMKilled); restarts: 2",
			wantContainer: "app",
		},
	} {
		pod := decode[corev1.Pod](t, "{metadata: {uid: pod}, status: "+c.status+"}")
		if got, gotContainer := PodProblem(pod, events); got != c.want || gotContainer != c.wantContainer {
			t.Errorf("%s\ngives %q, %q\nwant  %q, %q", c.status, got, gotContainer, c.want, c.wantContainer)
		}
	}
}

func TestAPodsWarningClearsWhenThePodGetsFurther(t *testing.T) {
	pulling := warning("pod", "Pulling", "")
	pulling.Type = corev1.EventTypeNormal
	pod := decode[corev1.Pod](t, "{metadata: {uid: pod}, status: {phase: Pending}}")
	if got, _ := PodProblem(pod, []corev1.Event{warning("pod", "FailedMount", "not found"), pulling}); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestACrashLoopHoldsUntilTheContainerStaysUp(t *testing.T) {
	const fields = "ready: true, restartCount: 2, state: {running: {startedAt: '2030-01-01T00:00:00Z'}}, " +
		"lastState: {terminated: {exitCode: 1}}"
	pod := decode[corev1.Pod](t, "{status: "+container(fields)+"}")
	for second, want := range map[int]string{1: "app", 30: ""} {
		if _, got := PassingProblem(pod, time.Date(2030, 1, 1, 0, 0, second, 0, time.UTC)); got != want {
			t.Errorf("after %d s: got %q, want %q", second, got, want)
		}
	}
}

func TestTerminalReason(t *testing.T) {
	const crashLoop = "the container app is in a crash loop (CrashLoopBackOff)"
	for _, c := range []struct{ restartPolicy, container, want string }{
		{"Always", "restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}", ""},
		{"Always", "restartCount: 2, state: {waiting: {reason: CrashLoopBackOff}}", crashLoop},
		{"Always", "restartCount: 2, state: {terminated: {exitCode: 1}}", crashLoop},
		{"Always", "restartCount: 9, state: {running: {}}", ""},
		{"OnFailure", "restartCount: 9, state: {terminated: {exitCode: 1}}", ""},
		{"Always", "state: {waiting: {reason: CreateContainerConfigError, message: has runAsNonRoot}}", "has runAsNonRoot"},
		{"Always", "state: {waiting: {reason: CreateContainerConfigError, message: secret not found}}", ""},
		{"Always", "state: {waiting: {reason: ErrImageNeverPull}}", "the image web is missing (ErrImageNeverPull)"},
	} {
		pod := "{kind: Pod, spec: {restartPolicy: " + c.restartPolicy + "}, status: " + container(c.container) + "}"
		if got := TerminalReason(decode[unstructured.Unstructured](t, pod)); got != c.want {
			t.Errorf("%s\ngives %q, want %q", pod, got, c.want)
		}
	}
}

const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: ns, name: web},
  spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web, version: two}}}}}`

func TestPodsOf(t *testing.T) {
	for workload, want := range map[string]string{
		deployment: "app=web",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: once}}": "batch.kubernetes.io/job-name=once",
		strings.Replace(deployment, "apps/v1", "example.com/v1", 1): "",
	} {
		query, hasPods := PodsOf(decode[unstructured.Unstructured](t, workload))
		if query.Labels != want || hasPods != (want != "") {
			t.Errorf("%s gives %q, %t", workload, query.Labels, hasPods)
		}
	}
}

func TestObjectDescribesAWorkloadsLeastHealthyPod(t *testing.T) {
	pod := func(metadata, status string) *corev1.Pod {
		const ours = "namespace: ns, labels: {app: web, pod-template-hash: abc}, ownerReferences: [{name: web-abc, controller: true}], "
		return decode[corev1.Pod](t, "{metadata: {"+ours+metadata+"}, status: "+container(status)+"}")
	}
	neighbour := pod("name: e-neighbour", "restartCount: 9")
	neighbour.OwnerReferences[0].Name = "web-two-abc"
	client := &kube.Client{Typed: fake.NewSimpleClientset(
		neighbour,
		pod("name: a-healthy", "ready: true"),
		pod("name: b-crashing", "restartCount: 2, state: {waiting: {reason: CrashLoopBackOff}}, "+
			"lastState: {terminated: {exitCode: 1, reason: Error}}"),
		pod("name: c-outdated, annotations: {old: 'true'}", "restartCount: 9"),
		pod("name: d-terminating, deletionTimestamp: '2020-01-01T00:00:00Z'", "restartCount: 9"),
		&corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "routine"}, Reason: "Pulled"},
		&corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "repeated"}, Reason: "BackOff", Message: "restarting", Count: 4},
	)}
	isCurrent := func(annotations map[string]string) bool { return annotations["old"] == "" }
	got := Object(t.Context(), client, decode[unstructured.Unstructured](t, deployment), isCurrent)
	want := []string{
		"Pod ns/b-crashing is Running",
		"  container app: CrashLoopBackOff; restarts: 2, last exited with code 1 (Error)",
		"  events:",
		"    BackOff: restarting (4 times)",
		"  last log lines of app:",
		"    fake logs",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestServiceWithoutPods(t *testing.T) {
	client := &kube.Client{Typed: fake.NewSimpleClientset(
		decode[corev1.Service](t, "{metadata: {namespace: ns, name: web}, spec: {selector: {app: web}}}"),
		decode[corev1.Service](t, "{metadata: {namespace: ns, name: external}}"),
	)}
	for name, want := range map[string][]string{
		"absent":   {"Service ns/absent does not exist"},
		"web":      {"Service ns/web selects app=web, and no pod has those labels"},
		"external": nil,
	} {
		if got := Service(t.Context(), client, "ns", name); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestExcerpt(t *testing.T) {
	for log, want := range map[string][]string{
		" \n":               nil,
		"one\ntwo\nthree\n": {"two", "three"},
		"start\npanic: why\n\ngoroutine 1\nframe\n":  {"panic: why", "goroutine 1"},
		"panic: first\nstart\nfatal error: second\n": {"fatal error: second"},
		"no panic: here\none\ntwo":                   {"one", "two"},
	} {
		if got := Excerpt(log, 2); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", log, got, want)
		}
	}
}
