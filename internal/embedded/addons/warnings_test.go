package addons

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestIgnoredSettingsOfAPod(t *testing.T) {
	const (
		cpu    = `{resources: {limits: {cpu: 1}}}`
		memory = `spec: {containers: [{resources: {limits: {memory: 1Gi}}}]}`
		groups = `spec: {securityContext: {fsGroup: 5}}`
	)
	for _, c := range []struct {
		options   Options
		pod, want string
	}{
		{pod: `spec: {containers: [{resources: {requests: {cpu: 1, memory: 1Gi}}}]}`},
		{pod: `spec: {initContainers: [` + cpu + `]}`, want: "CPU limit"},
		{pod: `spec: {containers: [` + cpu + `, ` + cpu + `]}`, want: "CPU limit"},
		{pod: `spec: {containers: [` + cpu + `]}`, options: Options{LimitsCPU: true}},
		{pod: memory, want: "memory limit (see `seatrial doctor`)"},
		{pod: memory, options: Options{LimitsMemory: true}},
		{pod: `spec: {containers: [{resources: {limits: {ephemeral-storage: 1Gi}}}]}`, want: "ephemeral-storage limit"},
		{pod: `spec: {resources: {limits: {cpu: 1}}}`, want: "pod-level limits"},
		{pod: `spec: {volumes: [{emptyDir: {sizeLimit: 1Gi}}]}`, want: "emptyDir sizeLimit"},
		{pod: `spec: {volumes: [{emptyDir: {sizeLimit: 1Gi, medium: Memory}}, {emptyDir: {}}]}`},
		{pod: `spec: {securityContext: {seLinuxOptions: {}}}`, want: "SELinux options"},
		{pod: groups},
		{pod: groups, options: Options{SingleID: true}, want: "fsGroup and supplemental groups (see `seatrial doctor`)"},
		{pod: `metadata: {annotations: {kubernetes.io/egress-bandwidth: 1M}}`, want: "bandwidth limits"},
	} {
		var pod corev1.Pod
		must(t, yaml.UnmarshalStrict([]byte(c.pod), &pod))
		if got := strings.Join(c.options.ignoredIn(&pod, ""), ", "); got != c.want {
			t.Errorf("%s with %+v: got %q, want %q", c.pod, c.options, got, c.want)
		}
	}
}

func TestOnlyAnUnusualRuntimeHandlerIsWarnedOf(t *testing.T) {
	a := withFakeCluster(
		&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "vm"}, Handler: "kata"},
		&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "plain"}, Handler: "runc"},
	)
	for class, want := range map[string]string{
		"vm":      "Warning NotEnforced the embedded cluster runs this pod without its runtime handler kata",
		"plain":   "",
		"missing": "",
	} {
		a.warnOfPod(t.Context(), &corev1.Pod{Spec: corev1.PodSpec{RuntimeClassName: &class}})
		if got := takeEvents(a); got != want {
			t.Errorf("%s: got %q, want %q", class, got, want)
		}
	}
}
