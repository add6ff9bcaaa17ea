package readiness

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
	"github.com/seatrial/seatrial/internal/project/config"
)

// describe gives a verdict as one text. The state of a ready object is never shown.
func describe(v verdict) string {
	switch {
	case v.ready:
		return "ready"
	case v.failed:
		return "failed: " + v.state
	}
	return "waiting: " + v.state
}

func TestVerdicts(t *testing.T) {
	const (
		job        = "{apiVersion: batch/v1, kind: Job, "
		pod        = "{apiVersion: v1, kind: Pod, spec: {restartPolicy: Always}, "
		crash      = pod + "status: {phase: Running, containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}, "
		deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 1}, " +
			"status: {observedGeneration: 2, "
		available  = "updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: 'True'}]}}"
		apiService = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, "
		thing      = "{apiVersion: a/v1, kind: Thing, "
	)
	for _, c := range []struct {
		object       string
		reportsReady bool
		want         string
	}{
		{object: job + "status: {active: 1, startTime: '2026-01-01T00:00:00Z'}}", want: "waiting: it is not complete"},
		{object: job + "status: {conditions: [{type: Complete, status: 'True'}]}}", want: "ready"},
		{object: job + "status: {conditions: [{type: Failed, status: 'True', message: no luck}]}}", want: "failed: it failed: no luck"},
		{object: job + "spec: {suspend: true}}", want: "ready"},

		{object: pod + "status: {phase: Failed}}", want: "failed: it failed"},
		{object: pod + "status: {phase: Running}}", want: "waiting: it is Running and not ready"},
		{object: pod + "status: {phase: Succeeded}}", want: "ready"},
		{object: pod + "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}", want: "ready"},
		{object: crash + "restartCount: 0}]}}", want: "waiting: it is Running and not ready"},
		{object: crash + "restartCount: 9}]}}", want: "failed: the container c is in a crash loop (CrashLoopBackOff)"},

		{object: deployment + "replicas: 1, " + available, want: "ready"},
		{object: deployment + "replicas: 1, updatedReplicas: 1}}", want: "waiting: Available: 0/1"},
		{object: deployment + "replicas: 2, " + available, want: "waiting: its old pods stay until the new ones are ready"},
		{object: deployment + "conditions: [{type: ReplicaFailure, status: 'True', message: over quota}]}}", want: "waiting: over quota"},
		{
			object: deployment + "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}}",
			want:   "failed: Progress deadline exceeded",
		},

		{object: "{apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}}", want: "ready"},
		{object: "{apiVersion: v1, kind: ConfigMap}", want: "ready"},
		{object: apiService + "}", want: "waiting: its controller has not reported Available"},
		{
			object: apiService + "status: {conditions: [{type: Available, status: 'False', reason: MissingEndpoints}]}}",
			want:   "waiting: it is not Available: MissingEndpoints",
		},

		{object: thing + "}", want: "ready"},
		{object: thing + "status: {conditions: none}}", want: "ready"},
		{object: thing + "}", reportsReady: true, want: "waiting: its controller has not reported Ready"},
		{object: thing + "status: {conditions: [{type: Ready, status: 'True'}]}}", reportsReady: true, want: "ready"},
		{
			object:       thing + "status: {conditions: [{type: Ready, status: 'False', reason: Busy, message: syncing}]}}",
			reportsReady: true, want: "waiting: it is not Ready: syncing",
		},
		{
			object: thing + "metadata: {generation: 2}, " +
				"status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}}",
			reportsReady: true, want: "waiting: its controller has not reported Ready",
		},
	} {
		if got := describe(judge(manifesttest.One(t, c.object), c.reportsReady)); got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.object, got, c.want)
		}
	}
}

func TestWorkloadsThatDoNotRollAreJudgedByTheirPods(t *testing.T) {
	const (
		meta       = "metadata: {generation: 2}, "
		stateful   = "{apiVersion: apps/v1, kind: StatefulSet, " + meta + "spec: {replicas: 2, updateStrategy: {type: OnDelete}}, "
		daemon     = "{apiVersion: apps/v1, kind: DaemonSet, " + meta + "spec: {updateStrategy: {type: OnDelete}}, "
		paused     = "{apiVersion: apps/v1, kind: Deployment, " + meta + "spec: {replicas: 1, paused: true}, "
		controller = "{apiVersion: v1, kind: ReplicationController, " + meta + "spec: {replicas: 1}, "
		seen       = "status: {observedGeneration: 2, "
	)
	for document, want := range map[string]bool{
		stateful + "}": false,
		stateful + "status: {observedGeneration: 1, replicas: 2, readyReplicas: 2}}":             false,
		stateful + seen + "replicas: 2, readyReplicas: 1}}":                                      false,
		stateful + seen + "replicas: 3, readyReplicas: 2}}":                                      false,
		stateful + seen + "replicas: 2, readyReplicas: 2, updatedReplicas: 0}}":                  true,
		daemon + seen + "desiredNumberScheduled: 1, currentNumberScheduled: 1}}":                 false,
		daemon + seen + "desiredNumberScheduled: 1, currentNumberScheduled: 1, numberReady: 1}}": true,
		paused + seen + "}}":                                  true,
		paused + seen + "replicas: 1}}":                       false,
		paused + seen + "replicas: 1, readyReplicas: 1}}":     true,
		controller + seen + "replicas: 1}}":                   false,
		controller + seen + "replicas: 1, readyReplicas: 1}}": true,
	} {
		if got := judge(manifesttest.Parse(t, document)[0], false); got.ready != want || got.failed {
			t.Errorf("%s is %+v", document, got)
		}
	}
}

func TestWhyPodsStay(t *testing.T) {
	for workload, want := range map[string]string{
		"kind: Deployment":                       "",
		"kind: Deployment, spec: {paused: true}": "it is paused",
		"kind: ReplicaSet":                       "its kind never replaces pods",
		"kind: DaemonSet, spec: {updateStrategy: {type: OnDelete}}":                  "its update strategy is OnDelete",
		"kind: StatefulSet, spec: {updateStrategy: {rollingUpdate: {partition: 0}}}": "",
		"kind: StatefulSet, spec: {updateStrategy: {rollingUpdate: {partition: 1}}}": "its update strategy has a partition",
	} {
		if got := whyPodsStay(manifesttest.One(t, "{apiVersion: apps/v1, "+workload+"}")); got != want {
			t.Errorf("%s: got %q, want %q", workload, got, want)
		}
	}
}

func TestAWaitNeedsAnObjectAndAllOfThem(t *testing.T) {
	thing := func(name, synced string) *unstructured.Unstructured {
		const format = "{apiVersion: a/v1, kind: Thing, metadata: {name: %s}, " +
			"status: {conditions: [{type: Synced, status: %q, reason: Slow}]}}"
		return manifesttest.One(t, fmt.Sprintf(format, name, synced)).Unstructured
	}
	mixed := []*unstructured.Unstructured{thing("a", "True"), thing("b", "False"), thing("c", "False")}
	for _, c := range []struct {
		found []*unstructured.Unstructured
		wait  config.Wait
		want  string
	}{
		{want: "waiting: it does not exist"},
		{wait: config.Wait{Selector: "app=a"}, want: "waiting: there is none with the labels app=a"},
		{found: mixed, want: "ready"},
		{found: mixed[:1], wait: config.Wait{Condition: "Synced"}, want: "ready"},
		{found: mixed, wait: config.Wait{Condition: "Synced"}, want: "b waiting: it is not Synced: Slow"},
	} {
		decisive, result := judgeSelected(c.found, c.wait, false)
		got := describe(result)
		if decisive != nil {
			got = decisive.GetName() + " " + got
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.wait, got, c.want)
		}
	}
}
