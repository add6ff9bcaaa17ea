//go:build !quick

package kubelet

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	semantic "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/kubelet/apis/config/validation"

	"github.com/seatrial/seatrial/internal/fakeapi"
	"github.com/seatrial/seatrial/internal/version"
)

// These need no cluster, but linking the kubelet takes many seconds.

func TestEachVersionHasTheGatesThatTheNodeNeeds(t *testing.T) {
	for _, minor := range version.EmbeddedMinors() {
		for _, test := range []struct {
			name        string
			options     Options
			eventedPLEG bool
		}{
			{"stock", Options{}, false},
			{"fast paths", Options{FastPaths: true}, true},
			{"the user's gate", Options{FastPaths: true, FeatureGates: map[string]bool{"EventedPLEG": false}}, false},
		} {
			emulated := feature.DefaultMutableFeatureGate.DeepCopy()
			if err := emulated.SetEmulationVersion(semantic.MustParse(minor)); err != nil {
				t.Fatal(err)
			}
			gates, err := setFeatureGates(emulated, test.options)
			if err != nil {
				t.Fatalf("%s, %s: %v", minor, test.name, err)
			}
			evented, relists := gates.Enabled("EventedPLEG"), gates.Enabled("PLEGOnDemandRelist")
			if evented != test.eventedPLEG || evented && !relists || !gates.Enabled("KubeletInUserNamespace") {
				t.Errorf("%s, %s: EventedPLEG %t and PLEGOnDemandRelist %t, with %s", minor, test.name, evented, relists, emulated)
			}
		}
	}
}

func TestConfiguration(t *testing.T) {
	for _, test := range []struct {
		name         string
		options      Options
		statusPeriod time.Duration
		maxPods      int32
	}{
		{"stock", Options{}, 10 * time.Second, 110},
		{"fast paths", Options{FastPaths: true}, time.Second / 2, 110},
		{"capacity", Options{Capacity: corev1.ResourceList{"pods": resource.MustParse("7")}}, 10 * time.Second, 7},
	} {
		c, err := newConfiguration(test.options)
		if err != nil {
			t.Fatal(err)
		}
		statusPeriod := c.NodeStatusUpdateFrequency.Duration
		if statusPeriod != test.statusPeriod || c.MaxPods != test.maxPods {
			t.Errorf("%s: status every %v, %d pods", test.name, statusPeriod, c.MaxPods)
		}
		if err := validation.ValidateKubeletConfiguration(c, feature.DefaultFeatureGate); err != nil {
			t.Errorf("%s: %v", test.name, err)
		}
	}
}

func TestTheNodeReportsTheChosenCapacity(t *testing.T) {
	capacity := corev1.ResourceList{
		"cpu": resource.MustParse("64"), "memory": resource.MustParse("1Ti"),
		"ephemeral-storage": resource.MustParse("5Gi"), "example.com/gpu": resource.MustParse("2"),
	}
	machine, err := newHardware(capacity, nil).MachineInfo(klog.Background())
	if err != nil {
		t.Fatal(err)
	}
	if machine.NumCores != 64 || machine.MemoryCapacity != 1<<40 {
		t.Errorf("it has %d cores and %d bytes", machine.NumCores, machine.MemoryCapacity)
	}
	manager := newContainerManager(capacity, nil)
	if storage := manager.GetCapacity(klog.Background(), false)["ephemeral-storage"]; storage.Value() != 5<<30 {
		t.Errorf("it has %v of storage", &storage)
	}
	_, extended, _ := manager.GetDevicePluginResourceCapacity(klog.Background())
	if gpus := extended["example.com/gpu"]; len(extended) != 1 || gpus.Value() != 2 {
		t.Errorf("its extended resources are %v", extended)
	}
}

func TestTheHookRunsBeforeAPodsVolumesAreChecked(t *testing.T) {
	var seen *corev1.Pod
	pod := &corev1.Pod{}
	manager := newContainerManager(nil, func(pod *corev1.Pod) { seen = pod })
	if exists := manager.NewPodContainerManager().Exists(pod); !exists || seen != pod {
		t.Errorf("the pod exists: %t; the hook saw %v", exists, seen)
	}
}

func TestThePodSourceIsNeverToldToSleep(t *testing.T) {
	const node = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node-1", "resourceVersion": "%d"},
		"status": {"conditions": [{"type": "Ready", "status": "%s"}]}}`
	var becameReady atomic.Bool
	client := fakeapi.Serve(t, func(out http.ResponseWriter, in *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		if !in.URL.Query().Has("watch") {
			const list = `{"apiVersion": "v1", "kind": "NodeList", "metadata": {"resourceVersion": "1"}, "items": [` + node + `]}`
			_, _ = fmt.Fprintf(out, list, 1, "False")
			return
		}
		becameReady.Store(true)
		_, _ = fmt.Fprintf(out, `{"type": "MODIFIED", "object": `+node+`}`, 2, "True")
	})
	if synced := nodeHasSynced(t.Context(), client, "node-1")(); !synced || !becameReady.Load() {
		t.Errorf("the first answer is %t, and the node is ready: %t", synced, becameReady.Load())
	}
}

func TestUpdatesAreEdited(t *testing.T) {
	type update struct{ Pods []*corev1.Pod }
	out := make(chan update)
	in := editUpdates(out, func(pods []*corev1.Pod) []*corev1.Pod { return pods[1:] })
	defer close(in)
	in <- update{[]*corev1.Pod{{}, {ObjectMeta: metav1.ObjectMeta{Name: "kept"}}}}
	if got := (<-out).Pods; len(got) != 1 || got[0].Name != "kept" {
		t.Errorf("the kubelet gets %v", got)
	}
}

func TestParseMountOptions(t *testing.T) {
	flags, data := parseMountOptions([]string{"defaults", "rbind", "size=1024", "ro", "noswap"})
	if flags != unix.MS_BIND|unix.MS_REC|unix.MS_RDONLY || data != "size=1024,noswap" {
		t.Errorf("got the flags %#x and the data %q", flags, data)
	}
}
