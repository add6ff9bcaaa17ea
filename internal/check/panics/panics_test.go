package panics

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/fakeapi"
	"github.com/seatrial/seatrial/internal/operator/panics"
	"github.com/seatrial/seatrial/internal/secret"
)

const stack = "goroutine 7 [running]:\npanic({0x1, 0x2})\n\truntime/panic.go:1 +0x1\nmain.reconcile()\n\t/src/main.go:12 +0x1"

var began = time.Unix(1000, 0)

// fakeCluster has pods with one container. Its watches and log streams deliver nothing that happens after they were opened.
type fakeCluster struct {
	mu   sync.Mutex
	pods []corev1.Pod
	logs map[string]string
	// streamed gets a pod's name when a stream has sent its log.
	streamed chan string
}

func (c *fakeCluster) run(names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pods = nil
	for _, name := range names {
		status := corev1.ContainerStatus{Name: "main", ContainerID: name}
		status.State.Running = &corev1.ContainerStateRunning{}
		ours := map[string]string{annotation.Revision: "1"}
		c.pods = append(c.pods, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: name, UID: types.UID(name), Annotations: ours},
			Spec:       corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "main"}}},
			Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}},
		})
	}
}

func (c *fakeCluster) logPanic(pod string, second int, message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for line := range strings.Lines("Observed a panic: " + message + "\n" + stack + "\n") {
		c.logs[pod] += began.Add(time.Duration(second)*time.Second).Format(time.RFC3339Nano) + " " + line
	}
}

func (c *fakeCluster) serve(w http.ResponseWriter, r *http.Request) {
	pod, isLog := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/ops/pods/"), "/log")
	c.mu.Lock()
	list, log := fakeapi.List("Pod", c.pods...), c.logs[pod]
	c.mu.Unlock()
	switch {
	case !isLog:
		fakeapi.Static(map[string]any{"/api/v1/pods": list})(w, r)
	case pod == "private":
		http.Error(w, "no", http.StatusForbidden)
	default:
		_, _ = io.WriteString(w, log)
		if r.URL.Query().Has("follow") {
			_ = http.NewResponseController(w).Flush()
			c.streamed <- pod
			<-r.Context().Done()
		}
	}
}

// watch runs the check around what a test does.
func watch(t *testing.T, options check.Options, before, during func(*fakeCluster)) ([]event.Warning, check.Report) {
	cluster := &fakeCluster{logs: map[string]string{}, streamed: make(chan string, 10)}
	before(cluster)
	var warnings []event.Warning
	secrets := &secret.Set{}
	secrets.Add("hunter22")
	c := New(options)
	c.Start(t.Context(), &check.Run{
		Began: began, Client: fakeapi.Serve(t, cluster.serve), Secrets: secrets,
		Emit: func(e event.Event) { warnings = append(warnings, e.(event.Warning)) },
	})
	during(cluster)
	var report check.Report
	if err := c.Finish(t.Context(), &report); err != nil {
		t.Fatal(err)
	}
	return warnings, report
}

func TestThisRunsPanicsAreCountedOverReplacedPodsAndUpToTheEnd(t *testing.T) {
	warnings, report := watch(t, check.Options{}, func(c *fakeCluster) {
		c.run("old", "lasting")
		c.logPanic("old", -1, "of an earlier run")
		c.logPanic("old", 1, "cannot use hunter22")
		c.logPanic("lasting", 2, "second")
	}, func(c *fakeCluster) {
		<-c.streamed
		<-c.streamed
		c.run("new", "lasting")
		c.logPanic("lasting", 3, "third")
		c.logPanic("new", 4, "fourth")
	})
	const text = "the container main of the component's Pod ops/old (the first of 3 pods) panicked 4 times at /src/main.go:12: " +
		"cannot use (secret)"
	if !slices.Equal(warnings, []event.Warning{{Text: text, Detail: stack}}) || len(report.Failed) > 0 {
		t.Errorf("got %+v and %+v", warnings, report.Failed)
	}
}

func TestAPanicFailsTheRunWithFailOnRestart(t *testing.T) {
	warnings, report := watch(t, check.Options{FailOnRestart: true},
		func(c *fakeCluster) { c.run("a") }, func(c *fakeCluster) { c.logPanic("a", 1, "boom") })
	const want = "the container main of the component's Pod ops/a panicked once at /src/main.go:12: boom\n  goroutine 7"
	if len(warnings) > 0 || len(report.Failed) != 1 || !strings.HasPrefix(report.Failed[0].Failures[0].Message, want) {
		t.Errorf("got %+v and %+v", warnings, report.Failed)
	}
}

func TestALogThatMayNotBeReadIsAWarning(t *testing.T) {
	warnings, _ := watch(t, check.Options{}, func(c *fakeCluster) { c.run("private") }, func(*fakeCluster) {})
	const want = "a component's panics may have been missed: cannot read the log of the container main of Pod ops/private"
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0].Text, want) {
		t.Errorf("got %+v", warnings)
	}
}

func TestOnlyAFatalPanicIsLeftToTheReportOfItsRestart(t *testing.T) {
	restarted, deleted := check.Container{Pod: "restarted"}, check.Container{Pod: "deleted"}
	var found tally
	found.add(restarted, panics.Panic{Message: "crash", Fatal: true})
	found.add(restarted, panics.Panic{Message: "recovered"})
	found.add(deleted, panics.Panic{Message: "while stopping", Fatal: true})
	got := found.describe([]check.Container{restarted}, strings.Clone)
	if len(got) != 2 || !strings.HasSuffix(got[0].Text, ": recovered") || !strings.HasSuffix(got[1].Text, ": while stopping") {
		t.Errorf("got %+v", got)
	}
}

func TestDistinctPanicsAreBounded(t *testing.T) {
	var found tally
	for i := range maxGroups + 7 {
		found.add(check.Container{}, panics.Panic{Message: fmt.Sprint(i)})
	}
	got := found.describe(nil, strings.Clone)
	if len(got) != maxGroups+1 || got[maxGroups].Text != "the components also panicked 7 times in other places" {
		t.Errorf("got %+v", got)
	}
}
