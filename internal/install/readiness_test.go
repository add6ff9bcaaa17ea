package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
)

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
		if got := judge(parse(t, document)[0].Unstructured, false); got.ready != want || got.failed {
			t.Errorf("%s is %+v", document, got)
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
		{"still running", pod("second", since(4*time.Second)), 4*time.Second + steadyAfter, true},
		{"by a clock that is ahead", pod("third", since(time.Hour)), time.Minute, false},
		{"later by that clock", pod("third", since(time.Hour)), time.Minute + steadyAfter, true},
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
		advice := adviseOnLabels(podSpec(parse(t, "{apiVersion: v1, kind: Pod, spec: {"+spec+"}}")[0]), nodes)
		if _, got, _ := strings.Cut(advice, "cluster.nodes to "); got != want {
			t.Errorf("%s: got %q", spec, advice)
		}
	}
}

func TestAServicesPortLeadsToTheContainerThatDeclaresIt(t *testing.T) {
	plan := Plan{{Objects: parse(t, `{apiVersion: v1, kind: Pod, metadata: {labels: {app: a}}, spec: {containers: [
		{image: manager, ports: [{name: hook, containerPort: 9443}]}, {image: proxy}]}}`,
		"{apiVersion: v1, kind: Pod, metadata: {namespace: other, labels: {app: a}}, spec: {containers: [{image: elsewhere}]}}")}}
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default"}}
	service.Spec.Selector = map[string]string{"app": "a"}
	for target, want := range map[string][]string{"hook": {"manager"}, "9443": {"manager"}, "8443": {"manager", "proxy"}} {
		if got := plan.imagesBehind(service, intstr.Parse(target)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", target, got, want)
		}
	}
}

func TestAConversionsServerFollowsItsCRD(t *testing.T) {
	plan := Plan{
		{Component: config.Component{Name: "operator"}, Objects: parse(t, "{apiVersion: v1, kind: Service, metadata: {name: hook}}")},
		{Component: config.Component{Name: "crds"}, Objects: parse(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			metadata: {name: things.a, annotations: {cert-manager.io/inject-ca-from: default/hook}},
			spec: {conversion: {webhook: {clientConfig: {service: {namespace: default, name: hook}}}}}}`)},
	}.ordered()
	r := &rollout{Installer: &Installer{plan: plan}, component: plan[1]}
	if crds := r.earlierConversions(); plan[1].Name != "operator" || len(crds) != 1 {
		t.Errorf("%s is last, and proves %v", plan[1].Name, crds)
	}
}

func TestChartsFollowWhatTheyLookFor(t *testing.T) {
	const (
		has     = `.Capabilities.APIVersions.Has "example.com/v1/Widget"`
		plain   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}"
		another = "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: another}}\n"
	)
	for name, c := range map[string]struct {
		template, after string
		objects         int
	}{
		"nothing":         {plain + "\n# a lookup of names", "", 1},
		"a kind":          {plain + "{{ if " + has + " }}" + another + "{{ end }}", "crds", 2},
		"a required kind": {plain + "{{ if not (" + has + `) }}{{ fail "no widgets" }}{{ end }}`, "crds", 1},
		"an absent kind":  {plain + `{{ if .Capabilities.APIVersions.Has "route.openshift.io/v1" }}` + another + "{{ end }}", "", 1},
		"a standard kind": {plain + `{{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}` + another + "{{ end }}", "", 2},
		"another object":  {plain + `{{ if lookup "v1" "Secret" .Release.Namespace "own" }}` + another + "{{ end }}", "", 1},
		"an object":       {plain + `{{ if lookup "v1" "Secret" "default" "key" }}` + another + "{{ end }}", "secret", 1},
	} {
		plan := renderFiles(t, map[string]string{
			"seatrial.yaml": `{apiVersion: seatrial/v1, components: [
				{name: secret, manifests: [secret.yaml]}, {name: chart, helm: {chart: chart}}, {name: crds, manifests: [crd.yaml]}]}`,
			"secret.yaml":              "{apiVersion: v1, kind: Secret, metadata: {name: key}}",
			"crd.yaml":                 servedCRD("example.com"),
			"chart/Chart.yaml":         chartYAML,
			"chart/templates/all.yaml": c.template,
		})
		chart := plan[plan.index("chart")]
		var after []string
		for _, earlier := range chart.After {
			after = append(after, earlier.Name)
		}
		if strings.Join(after, ",") != c.after || len(chart.released) != c.objects {
			t.Errorf("looking for %s: it has %d objects, and follows %v", name, len(chart.released), after)
		}
	}
}

func TestAChartIsPlannedWithoutTheAPIsThatComeAfterIt(t *testing.T) {
	const required = "{apiVersion: chart.example.com/v1, kind: Widget, metadata: {name: required}}"
	const optional = `{{ if .Capabilities.APIVersions.Has "app.example.com/v1" }}
{apiVersion: app.example.com/v1, kind: Widget, metadata: {name: optional}}
{{ end }}`
	for _, components := range []string{
		"{name: chart, helm: {chart: chart}}, {name: app, manifests: [app.yaml]}",
		"{name: app, manifests: [app.yaml]}, {name: chart, helm: {chart: chart}}",
	} {
		plan := renderFiles(t, map[string]string{
			"seatrial.yaml":            "{apiVersion: seatrial/v1, components: [" + components + "]}",
			"app.yaml":                 servedCRD("app.example.com") + "\n---\n" + required,
			"chart/Chart.yaml":         chartYAML,
			"chart/templates/all.yaml": servedCRD("chart.example.com") + "\n---\n" + optional,
		})
		if plan[0].Name != "chart" || len(plan[0].released) != 1 {
			t.Errorf("%s: %s is first, with %v", components, plan[0].Name, plan[0].all())
		}
	}
}

const chartYAML = "{apiVersion: v2, name: chart, version: 1.0.0}"

func servedCRD(group string) string {
	return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%s}, "+
		"spec: {group: %[1]s, names: {kind: Widget}, versions: [{name: v1, served: true}]}}", group)
}

func renderFiles(t *testing.T, files map[string]string) Plan {
	t.Helper()
	dir := t.TempDir()
	for file, text := range files {
		path := filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	project, err := config.Load(dir, config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Render(t.Context(), project, fetch.Fetcher{}, RenderOptions{LinkedKubernetes: true})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}
