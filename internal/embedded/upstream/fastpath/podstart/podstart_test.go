package podstart

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/internal/api/annotation"
)

// Times in these tests are on synctest's clock, which moves only when every goroutine is blocked.

func podWith(uid types.UID, probe corev1.Probe) *corev1.Pod {
	container := corev1.Container{Name: "app", ReadinessProbe: &probe, Ports: []corev1.ContainerPort{{Name: "web", ContainerPort: 8080}}}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}

func TestWhichProbesRunSooner(t *testing.T) {
	stock := corev1.Probe{InitialDelaySeconds: 5, PeriodSeconds: 10, FailureThreshold: 3}
	twoSuccesses := stock
	twoSuccesses.SuccessThreshold = 2
	for _, test := range []struct {
		name        string
		isComponent bool
		kubeletAge  time.Duration
		probe, want corev1.Probe
	}{
		{"a component", true, time.Hour, stock, corev1.Probe{PeriodSeconds: 1, FailureThreshold: 30}},
		{"a young kubelet", false, 9 * time.Second, stock, corev1.Probe{InitialDelaySeconds: 5, PeriodSeconds: 1, FailureThreshold: 30}},
		{"an old kubelet", false, 11 * time.Second, stock, stock},
		{"several successes", true, 0, twoSuccesses, twoSuccesses},
	} {
		synctest.Test(t, func(t *testing.T) {
			var probes Probes
			probes.Edit(nil)
			<-time.After(test.kubeletAge)
			pod := podWith("one", test.probe)
			if test.isComponent {
				pod.Annotations = map[string]string{annotation.Revision: "1"}
			}
			original := pod.DeepCopy()
			// A pod keeps its probes as the kubelet grows older.
			for range 2 {
				if got := *probes.Edit([]*corev1.Pod{pod})[0].Spec.Containers[0].ReadinessProbe; got != test.want {
					t.Errorf("%s: got %v, want %v", test.name, &got, &test.want)
				}
				<-time.After(time.Hour)
			}
			if !equality.Semantic.DeepEqual(pod, original) {
				t.Errorf("%s: the cluster's pod was changed", test.name)
			}
		})
	}
}

func TestAPodThatRunsButIsNotReadyIsSyncedOnceMore(t *testing.T) {
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	for _, test := range []struct {
		status  corev1.ContainerStatus
		differs bool
	}{
		{corev1.ContainerStatus{}, false},
		{corev1.ContainerStatus{State: running}, true},
		{corev1.ContainerStatus{State: running, Ready: true}, false},
	} {
		var probes Probes
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{test.status}}}
		edited := probes.Edit([]*corev1.Pod{pod})[0]
		if differs := !equality.Semantic.DeepEqual(edited.Spec, pod.Spec); differs != test.differs {
			t.Errorf("with %v, the spec differs: %t", &test.status, differs)
		}
	}
}

func TestFirstProbedPort(t *testing.T) {
	named := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromString("web")}}
	unknown := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromString("absent")}}
	withStartup := podWith("startup", corev1.Probe{ProbeHandler: named})
	withStartup.Spec.Containers[0].StartupProbe = &corev1.Probe{}
	var probes Probes
	probes.Edit([]*corev1.Pod{
		podWith("http", corev1.Probe{ProbeHandler: named}),
		podWith("tcp", corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(5432)}}}),
		podWith("grpc", corev1.Probe{ProbeHandler: corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: 9000}}}),
		podWith("exec", corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{}}}),
		podWith("unknown port", corev1.Probe{ProbeHandler: unknown}),
		podWith("delayed", corev1.Probe{ProbeHandler: named, InitialDelaySeconds: 5}),
		withStartup,
	})
	for uid, want := range map[string]int{
		"http": 8080, "tcp": 5432, "grpc": 9000, "exec": 0, "unknown port": 0, "delayed": 0, "startup": 0, "no such pod": 0,
	} {
		if got := probes.FirstProbedPort(uid, "app"); got != want {
			t.Errorf("%s: got %d, want %d", uid, got, want)
		}
	}
	if got := probes.FirstProbedPort("http", "sidecar"); got != 0 {
		t.Errorf("another container has the port %d", got)
	}
}

func TestAPodIsRelistedAfterEachChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		relister := NewRelister()
		pods := func(version string) []*corev1.Pod {
			return []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{UID: "one", ResourceVersion: version}}}
		}
		expect := func(when string, want int) {
			t.Helper()
			var got []string
			for stockRelist := time.After(time.Second); stockRelist != nil; {
				select {
				case uid := <-relister.Requests():
					got = append(got, uid)
				case <-stockRelist:
					stockRelist = nil
				}
			}
			if !slices.Equal(got, slices.Repeat([]string{"one"}, want)) {
				t.Errorf("%s, the requests are %v, want %d", when, got, want)
			}
		}
		relister.Observe(pods("1"))
		expect("for a new pod", 5)
		relister.Observe(pods("1"))
		expect("with no change", 0)
		relister.Observe(pods("2"))
		relister.Observe(pods("3"))
		expect("after two changes at once", 5)
		relister.Observe(nil)
		expect("after its removal", 5)
	})
}

func TestANewPodIsHeldUntilItsVolumesAreWritten(t *testing.T) {
	secret := corev1.Volume{Name: "keys", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{}}}
	emptyDir := corev1.Volume{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
	claim := corev1.Volume{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{}}}
	for _, test := range []struct {
		name            string
		volumes         []corev1.Volume
		statuses        []corev1.ContainerStatus
		writtenAt, want time.Duration
	}{
		{"written soon", []corev1.Volume{secret, emptyDir}, nil, 95 * time.Millisecond, 110 * time.Millisecond},
		{"written late", []corev1.Volume{secret}, nil, time.Hour, mountRetryPeriod},
		{"nothing to write", []corev1.Volume{emptyDir}, nil, time.Hour, 0},
		{"a claim", []corev1.Volume{secret, claim}, nil, time.Hour, 0},
		{"an old pod", []corev1.Volume{secret}, []corev1.ContainerStatus{{}}, time.Hour, 0},
	} {
		root := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			writer := time.AfterFunc(test.writtenAt, func() {
				if err := os.MkdirAll(filepath.Join(root, "pods/one/volumes/kubernetes.io~secret/keys/..data"), 0o700); err != nil {
					t.Error(err)
				}
			})
			defer writer.Stop()
			start := time.Now()
			AwaitVolumes(root, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{UID: "one"},
				Spec:       corev1.PodSpec{Volumes: test.volumes},
				Status:     corev1.PodStatus{ContainerStatuses: test.statuses},
			})
			if held := time.Since(start); held != test.want {
				t.Errorf("%s: held for %v, want %v", test.name, held, test.want)
			}
		})
	}
}
