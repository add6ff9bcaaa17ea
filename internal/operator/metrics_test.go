package operator

import (
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestParseQueueState(t *testing.T) {
	gauge := func(name string, samples ...string) string {
		return "# TYPE " + name + " gauge\n" + name + strings.Join(samples, "\n"+name) + "\n"
	}
	for text, want := range map[string]QueueState{
		"":                           NoQueues,
		"<html>not found</html>":     NoQueues,
		gauge("go_goroutines", " 7"): NoQueues,
		gauge("go_goroutines", " 7") + gauge("workqueue_depth", `{name="a"} 0`): Idle,
		gauge("workqueue_depth", `{name="a"} 0`, `{name="b"} 2`):                Working,
		gauge("own_workqueue_unfinished_work_seconds", `{name="a"} 0.25`):       Working,
		gauge("controller_runtime_active_workers", `{controller="a"} 1`):        Working,
	} {
		if got := parseQueueState(strings.NewReader(text)); got != want {
			t.Errorf("got %d, want %d, for\n%s", got, want, text)
		}
	}
}

func TestMetricsPorts(t *testing.T) {
	const labelled = `{metadata: {labels: {app: a}}, spec: {containers: [{ports: [{name: https, containerPort: 8443}]}]}}`
	for _, c := range []struct {
		pod, service string
		want         []int32
	}{
		{`{spec: {containers: [{ports: [{name: webhook, containerPort: 9443}]}]}}`, "", []int32{defaultMetricsPort}},
		{`{spec: {containers: [{ports: [{name: http-metrics, containerPort: 81}], args: ["--metrics-addr=:81"]}]}}`, "", []int32{81}},
		{`{spec: {containers: [{args: [--metrics-bind-address, "127.0.0.1:82", "--probe-address=:83"]}]}}`, "", []int32{82}},
		{`{metadata: {annotations: {prometheus.io/port: "84"}}}`, "", []int32{84}},
		{labelled, `{metadata: {name: a-metrics}, spec: {selector: {app: a}, ports: [{targetPort: https}]}}`, []int32{8443}},
		{labelled, `{spec: {selector: {app: a}, ports: [{name: metrics, targetPort: 85}, {targetPort: 86}]}}`, []int32{85}},
		{labelled, `{spec: {selector: {app: b}, ports: [{name: metrics, targetPort: 85}]}}`, []int32{defaultMetricsPort}},
	} {
		var pod corev1.Pod
		var service corev1.Service
		if err := errors.Join(yaml.Unmarshal([]byte(c.pod), &pod), yaml.Unmarshal([]byte(c.service), &service)); err != nil {
			t.Fatal(err)
		}
		if got := metricsPorts(pod, []corev1.Service{service}); !slices.Equal(got, c.want) {
			t.Errorf("%s with %s: got %v, want %v", c.pod, c.service, got, c.want)
		}
	}
}
