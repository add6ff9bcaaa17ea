package chainsaw

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

func decodeObject(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func TestKubectlArguments(t *testing.T) {
	pods := schema.GroupVersionResource{Version: "v1", Resource: "pods"}
	jobs := schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}
	for _, c := range []struct {
		verb     spec.Verb
		op       spec.Kubectl
		resource schema.GroupVersionResource
		want     string
	}{
		{spec.Get, spec.Kubectl{Namespace: "ns", Name: "-a", Format: "json"}, jobs, "get --namespace=ns --output=json -- jobs.v1.batch -a"},
		{spec.Get, spec.Kubectl{Namespace: "*", Selector: "a=b"}, pods, "get --all-namespaces=true --selector=a=b -- pods"},
		{spec.Events, spec.Kubectl{}, schema.GroupVersionResource{Resource: "events"}, "get -- events"},
		{spec.Describe, spec.Kubectl{}, pods, "describe --show-events=true -- pods"},
		{spec.PodLogs, spec.Kubectl{Name: "a"}, pods, "logs --prefix --all-containers=true -- a"},
		{spec.PodLogs, spec.Kubectl{Container: "c", Tail: new(0)}, pods, "logs --prefix --all-containers=false --container=c --tail=0 --"},
		{spec.Wait, spec.Kubectl{For: []string{"condition", "Up"}}, pods, "wait --for=condition=Up --timeout=1m0s --all=true -- pods"},
		{
			spec.Proxy, spec.Kubectl{Namespace: "ns", Name: "a", Port: "80", Path: "/metrics"}, pods,
			"get --raw=/api/v1/namespaces/ns/pods/a:80/proxy/metrics",
		},
	} {
		if got := strings.Join(kubectlArguments(c.verb, c.op, c.resource, time.Minute), " "); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestStaleStatus(t *testing.T) {
	const conditions = "{conditions: [{type: Ready, observedGeneration: 2}, {type: Synced, observedGeneration: 1}]}"
	const staleSynced = "observedGeneration of the condition Synced: want the current generation 2, got 1"
	for _, c := range []struct{ asserted, status, want string }{
		{"status: {}", "{observedGeneration: 2}", ""},
		{"status: {}", "{observedGeneration: 1}", "status.observedGeneration: want the current generation 2, got 1"},
		{"status: {}", "{}", "status.observedGeneration: absent here and in the conditions, so the status cannot be shown to be current"},
		{"spec: {}", "{observedGeneration: 1}", ""},
		{"status: {conditions: [{type: Ready}]}", conditions, ""},
		{"status: {conditions: [{type: Synced}]}", conditions, staleSynced},
		{"status: {phase: Up}", conditions, staleSynced},
		{"metadata: {name: status-page}, spec: {status: up}", "{}", ""},
		{"status: {phase: Ready}", conditions, staleSynced},
		{"status: {phase: Synced, conditions: [{type: Ready}]}", conditions, ""},
	} {
		test := &spec.Test{Annotations: spec.Annotations{CurrentGeneration: new(true)}}
		a := &action{testRun: &testRun{test: testCase{Test: test}}, object: decodeObject(t, "{kind: App, "+c.asserted+"}")}
		a.Compilers = match.Languages(nil)
		live := decodeObject(t, "{kind: App, metadata: {generation: 2}, status: "+c.status+"}")
		if got := a.staleStatus(live.Object); got != c.want {
			t.Errorf("%s on %s\ngives %q\nwant  %q", c.asserted, c.status, got, c.want)
		}
	}
}

func TestForceTerminationGrace(t *testing.T) {
	for _, c := range []struct {
		verb       spec.Verb
		kind, want string
	}{
		{spec.Create, "Pod", "{kind: Pod, spec: {terminationGracePeriodSeconds: 5}}"},
		{spec.Apply, "Job", "{kind: Job, spec: {template: {spec: {terminationGracePeriodSeconds: 5}}}}"},
		{spec.Patch, "Pod", "{kind: Pod}"},
		{spec.Apply, "ConfigMap", "{kind: ConfigMap}"},
	} {
		a := &action{op: spec.Operation{Verb: c.verb}, object: decodeObject(t, "{kind: "+c.kind+"}")}
		a.settings.TerminationGrace = &metav1.Duration{Duration: 5 * time.Second}
		a.forceTerminationGrace()
		if got := match.Show(a.object.Object); got != c.want {
			t.Errorf("%s gives %s, want %s", c.verb, got, c.want)
		}
	}
}
