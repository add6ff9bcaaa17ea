package resourcemetrics

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// fakeKubelet has a node that uses two cores, and a pod that has used half a core since it started. Only node-1 answers.
type fakeKubelet struct {
	booted, podStarted time.Time
	scrapes            atomic.Int32
}

func (k *fakeKubelet) scrape(node string) (sample, error) {
	if node != "node-1" {
		return sample{}, errors.New("no answer")
	}
	k.scrapes.Add(1)
	const text = `# TYPE node_cpu_usage_seconds_total counter
node_cpu_usage_seconds_total %[2]f %[1]d
# TYPE node_memory_working_set_bytes gauge
node_memory_working_set_bytes 1.073741824e+09 %[1]d
# TYPE container_cpu_usage_seconds_total counter
container_cpu_usage_seconds_total{container="app",namespace="ns",pod="web"} %[3]f %[1]d
container_cpu_usage_seconds_total{container="stub",namespace="ns",pod="web"} 0 %[1]d
# TYPE container_memory_working_set_bytes gauge
container_memory_working_set_bytes{container="app",namespace="ns",pod="web"} 1048576 %[1]d
container_memory_working_set_bytes{container="stub",namespace="ns",pod="web"} 0 %[1]d
# TYPE container_start_time_seconds gauge
container_start_time_seconds{container="app",namespace="ns",pod="web"} %[4]d
container_start_time_seconds{container="stub",namespace="ns",pod="web"} %[4]d
`
	return parseSample(fmt.Appendf(nil, text,
		time.Now().UnixMilli(), 2*time.Since(k.booted).Seconds(), time.Since(k.podStarted).Seconds()/2, k.podStarted.Unix()))
}

func newFakeGetter(t *testing.T) (*getter, *fakeKubelet) {
	t.Helper()
	nodes := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	if err := errors.Join(nodes.Add(node("node-1")), nodes.Add(node("node-2"))); err != nil {
		t.Fatal(err)
	}
	kubelet := &fakeKubelet{booted: time.Now().Add(-time.Hour), podStarted: time.Now().Add(-time.Hour)}
	return &getter{nodes: corelisters.NewNodeLister(nodes), sampler: newSampler(kubelet.scrape)}, kubelet
}

func node(name string) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}} }

func describePods(t *testing.T, g *getter) string {
	t.Helper()
	pod := func(name string) *metav1.PartialObjectMetadata {
		return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}}
	}
	pods, err := g.GetPodMetrics(pod("web"), pod("elsewhere"))
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, pod := range pods {
		fmt.Fprint(&text, pod.Name, " over ", pod.Window.Duration)
		for _, container := range pod.Containers {
			fmt.Fprintf(&text, ", %s %s %s", container.Name, container.Usage.Cpu(), container.Usage.Memory())
		}
	}
	return text.String()
}

func TestTheWindowFollowsTheRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, kubelet := newFakeGetter(t)
		for _, step := range []struct {
			pause, window time.Duration
			scrapes       int32
		}{
			{0, time.Second, 2},
			{0, time.Second, 1},
			{5 * time.Second, 6 * time.Second, 1},
			{15 * time.Second, 15 * time.Second, 1},
			{15 * time.Second, 15 * time.Second, 1},
			{2 * time.Second, 17 * time.Second, 1},
			{time.Hour, time.Second, 2},
		} {
			time.Sleep(step.pause) // on synctest's clock
			want := fmt.Sprintf("web over %s, app 500m 1Mi, stub 0 0", step.window)
			if got, scrapes := describePods(t, g), kubelet.scrapes.Swap(0); got != want || scrapes != step.scrapes {
				t.Errorf("after %s, got %q from %d scrapes, want %q from %d", step.pause, got, scrapes, want, step.scrapes)
			}
		}
	})
}

func TestARestartedContainerIsMeasuredFromItsStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, kubelet := newFakeGetter(t)
		describePods(t, g)
		time.Sleep(10 * time.Second)
		kubelet.podStarted = time.Now().Add(-4 * time.Second)
		if got, want := describePods(t, g), "web over 4s, app 500m 1Mi, stub 0 0"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestConstantRequestsKeepFewSamples(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, _ := newFakeGetter(t)
		for range 400 {
			describePods(t, g)
			time.Sleep(250 * time.Millisecond)
		}
		if kept := len(g.sampler.history["node-1"]); kept > 16 {
			t.Errorf("%d samples are kept", kept)
		}
	})
}

func TestANodeThatDoesNotAnswerIsLeftOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, _ := newFakeGetter(t)
		nodes, err := g.GetNodeMetrics(node("node-1"), node("node-2"))
		if err != nil || len(nodes) != 1 || fmt.Sprint(nodes[0].Usage.Cpu(), nodes[0].Usage.Memory()) != "2 1Gi" {
			t.Errorf("got %v, %v", nodes, err)
		}
		if _, err := g.GetNodeMetrics(node("node-2")); err == nil {
			t.Error("no node answered, and there is no error")
		}
	})
}
