package readiness

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
)

func TestOnlyAWorkloadsOwnEarlierPodsAreOutdated(t *testing.T) {
	owner := manifest.NewRef("apps/v1", "Deployment", "default", "web").Object()
	_ = unstructured.SetNestedField(owner.Object, "new", "spec", "template", "metadata", "annotations", annotation.Revision)
	pod := func(name, controller, revision string) corev1.Pod {
		return corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{"pod-template-hash": "abc"},
			Annotations:     map[string]string{annotation.Revision: revision},
			OwnerReferences: []metav1.OwnerReference{{Name: controller, Controller: new(true)}},
		}}
	}
	var got []string
	for _, old := range outdated(owner, []corev1.Pod{
		pod("earlier", "web-abc", "old"), pod("current", "web-abc", "new"),
		pod("neighbour", "web-two-abc", "old"), pod("unmarked", "web-abc", ""), {},
	}) {
		got = append(got, old.Name)
	}
	if !slices.Equal(got, []string{"earlier"}) {
		t.Errorf("got %v", got)
	}
}

func TestEndpointsMustLeadToTheReadyPodsAlone(t *testing.T) {
	ready := corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "ready"}}
	ready.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	pods := []corev1.Pod{ready, {ObjectMeta: metav1.ObjectMeta{UID: "starting"}}}
	for name, c := range map[string]struct {
		serving map[types.UID]bool
		want    bool
	}{
		"in step":                {map[types.UID]bool{"ready": true}, true},
		"with one that starts":   {map[types.UID]bool{"ready": true, "starting": false}, true},
		"empty":                  {nil, false},
		"behind on readiness":    {map[types.UID]bool{"ready": false}, false},
		"with a pod that's gone": {map[types.UID]bool{"ready": true, "gone": true}, false},
	} {
		list := discoveryv1.EndpointSlice{}
		list.Labels = map[string]string{discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io"}
		for uid, serving := range c.serving {
			list.Endpoints = append(list.Endpoints, discoveryv1.Endpoint{
				TargetRef: &corev1.ObjectReference{UID: uid}, Conditions: discoveryv1.EndpointConditions{Serving: &serving},
			})
		}
		if got := endpointsMatch([]discoveryv1.EndpointSlice{list}, pods); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAContainerWithNoProbeMustKeepRunning(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	pod := func(id string, state corev1.ContainerState) []corev1.Pod {
		statuses := []corev1.ContainerStatus{{Name: "main", ContainerID: id, State: state}}
		return []corev1.Pod{{Status: corev1.PodStatus{ContainerStatuses: statuses}}}
	}
	since := func(offset time.Duration) corev1.ContainerState {
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(start.Add(offset))}}
	}
	starts := startTimes{}
	for _, moment := range []struct {
		name string
		pods []corev1.Pod
		at   time.Duration
		want bool
	}{
		{"long running", pod("old", since(-time.Minute)), 0, true},
		{"just started", pod("first", since(0)), 0, false},
		{"crashed", pod("first", corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}), 2 * time.Second, false},
		{"started again", pod("second", since(4*time.Second)), 4 * time.Second, false},
		{"still running", pod("second", since(4*time.Second)), 4*time.Second + minUptime, true},
		{"by a clock that is ahead", pod("third", since(time.Hour)), time.Minute, false},
		{"later by that clock", pod("third", since(time.Hour)), time.Minute + minUptime, true},
	} {
		if got := starts.judge(moment.pods, []string{"main"}, start.Add(moment.at)); got.ready != moment.want {
			t.Errorf("%s: got %+v", moment.name, got)
		}
	}
}

func TestAdviceNamesTheLabelsThatNoNodeHas(t *testing.T) {
	const affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}}"
	const role = "{matchExpressions: [{key: role, operator: Exists}]}"
	const linux = "{matchExpressions: [{key: os, operator: In, values: [linux]}]}"
	nodes := []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"os": "linux"}}}}
	for spec, want := range map[string]string{
		"nodeSelector: {os: linux}":            "",
		"nodeSelector: {os: linux, disk: ssd}": `[{labels: {disk: "ssd"}}]`,
		fmt.Sprintf(affinity, role):            `[{labels: {role: ""}}]`,
		fmt.Sprintf(affinity, role+", "+linux): "",
	} {
		advice := adviseOnLabels(manifesttest.One(t, "{apiVersion: v1, kind: Pod, spec: {"+spec+"}}").PodSpec(), nodes)
		if _, got, _ := strings.Cut(advice, "cluster.nodes to "); got != want {
			t.Errorf("%s: got %q", spec, advice)
		}
	}
}

func TestOnlyLongRunningContainersWithNoProbeAreWatched(t *testing.T) {
	for spec, want := range map[string][]string{
		"containers: [{name: a}, {name: b, readinessProbe: {}}, {name: c, startupProbe: {}}, {name: d, livenessProbe: {}}]": {"a", "d"},
		"restartPolicy: Never, containers: [{name: a}]":                                                                     nil,
	} {
		pod := manifesttest.One(t, "{apiVersion: v1, kind: Pod, spec: {"+spec+"}}")
		if got := unprobed(pod.PodSpec(), nil); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", spec, got, want)
		}
	}
}

func TestAVolumeIsRefreshedOnlyIfARunningPodMayHaveMissedAChange(t *testing.T) {
	for _, c := range []struct {
		optional      bool
		before, after string
		want          bool
	}{
		{before: "1", after: "1"},
		{before: "1", after: "2", want: true},
		{before: "", after: "1"},
		{optional: true, before: "", after: "1", want: true},
	} {
		versions, mount := mountVersions{}, manifest.Mount{Optional: c.optional}
		if versions.update(mount, c.before) {
			t.Errorf("%+v: the first look is a change", c)
		}
		if got := versions.update(mount, c.after); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
