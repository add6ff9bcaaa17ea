package oracle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/exploretest"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/world"
)

func stateOf(changes []faults.Change) *world.State {
	w := world.New(world.Startup{})
	for _, change := range changes {
		w.Apply(change)
	}
	return w.State(nil)
}

// reconciled has every kind of noise: a UID, a time, a generated name, a name with a hash, and a random value with a copy.
func reconciled(run int) *exploretest.Trace {
	trace := &exploretest.Trace{Run: run}
	trace.Exists("Node one", fmt.Sprintf("status: {boot: %d}", run))
	trace.Create(faults.User, "Widget ns/shop", "spec: {size: 1}")
	owner := fmt.Sprintf("ownerReferences: [{name: shop, uid: %s}]", trace.UID("Widget ns/shop"))
	return trace.
		Create(faults.Operator, "Secret ns/shop", fmt.Sprintf("{metadata: {%s}, data: {password: cGFzc3dvcmQt%dAAA}}", owner, run)).
		Create(faults.Operator, "Secret ns/copy", fmt.Sprintf("data: {password: cGFzc3dvcmQt%dAAA}", run)).
		Create(faults.Operator, fmt.Sprintf("ConfigMap ns/shop-x%dyz1", run), "metadata: {generateName: shop-}").
		Create(faults.Operator, fmt.Sprintf("Service ns/hash%d", run), "spec: {ports: [{name: web, port: 80}]}").
		Create(faults.Cluster, fmt.Sprintf("Pod ns/pod%d", run), "{}").
		Update(faults.Operator, "Node one", "metadata: {labels: {shop: here}}").
		Update(faults.Operator, "Widget ns/shop", fmt.Sprintf(
			`status: {id: shop-x%dyz1, conditions: [{type: Ready, status: "True", reason: Made, time: "2027-01-0%dT00:00:00Z"}]}`,
			run, run))
}

func learnt(t *testing.T) oracle.Noise {
	noise, err := oracle.Noise{}.Learn(stateOf(reconciled(1).Changes), stateOf(reconciled(2).Changes))
	if err != nil {
		t.Fatal(err)
	}
	return noise
}

func texts(symptoms oracle.Symptoms) []string {
	var all []string
	for _, symptom := range symptoms.Sorted() {
		if symptom.Deliberate {
			symptom.Text = "deliberate: " + symptom.Text
		}
		all = append(all, symptom.Text)
	}
	return all
}

func TestAStateIsComparedThroughTheNoise(t *testing.T) {
	const operator = faults.Operator
	for name, c := range map[string]struct {
		then func(*exploretest.Trace)
		want []string
	}{
		"the same":          {then: func(*exploretest.Trace) {}},
		"the cluster's own": {then: func(t *exploretest.Trace) { t.Update(faults.Cluster, "Service ns/hash3", "status: {ready: true}") }},
		"a zero":            {then: func(t *exploretest.Trace) { t.Update(operator, "Widget ns/shop", "spec: {paused: false}") }},
		"a field": {
			func(t *exploretest.Trace) {
				t.Update(operator, "Service ns/hash3", "spec: {ports: [{name: web, port: 81}]}")
			},
			[]string{"Service ns/*: spec.ports[web].port is 81, but 80 in the reference"},
		},
		"a missing object": {
			func(t *exploretest.Trace) { t.Delete(operator, "Secret ns/copy") },
			[]string{"Secret ns/copy is missing"},
		},
		"a duplicate": {
			func(t *exploretest.Trace) {
				t.Create(operator, "ConfigMap ns/shop-other", "metadata: {generateName: shop-}")
			},
			[]string{"ConfigMap ns/shop-*2 exists, which the reference does not have"},
		},
		"a random value that is gone": {
			func(t *exploretest.Trace) { t.Update(operator, "Secret ns/shop", "data: null") },
			[]string{"Secret ns/shop: data.password is absent, but a secret value in the reference"},
		},
		"a copy that differs, in an object that was remade": {
			func(t *exploretest.Trace) {
				t.Delete(operator, "Secret ns/copy").Create(operator, "Secret ns/copy", "data: {password: b3RoZXItcGFzc3dvcmQ=}")
			},
			[]string{
				"Secret ns/copy was deleted and made again, but the reference keeps it",
				"Secret ns/shop: data.password differs from data.password of Secret ns/copy, but the two are equal in the reference",
			},
		},
		"an object that was there before": {
			func(t *exploretest.Trace) { t.Update(operator, "Node one", "metadata: {labels: null}") },
			[]string{`Node one: metadata.labels.shop is as it was before, but "here" in the reference`},
		},
		"another's pod": {
			func(t *exploretest.Trace) { t.Delete(operator, "Pod ns/pod3") },
			[]string{"the operator deleted Pod ns/pod3, but the reference keeps it"},
		},
		"a reason": {
			func(t *exploretest.Trace) {
				t.Update(operator, "Widget ns/shop",
					`status: {conditions: [{type: Ready, status: "True", reason: Found, time: "2027-02-01T00:00:00Z"}]}`)
			},
			[]string{`deliberate: Widget ns/shop: status.conditions[Ready].reason is "Found", but "Made" in the reference`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			trace := reconciled(3)
			c.then(trace)
			got := learnt(t).Compare(stateOf(reconciled(1).Changes), stateOf(trace.Changes))
			if diff := cmp.Diff(c.want, texts(got)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRunsWithOtherObjectsDoNotRepeat(t *testing.T) {
	more := reconciled(2).Create(faults.Operator, "ConfigMap ns/chance", "{}")
	_, err := oracle.Noise{}.Learn(stateOf(reconciled(1).Changes), stateOf(more.Changes))
	if err == nil || !strings.Contains(err.Error(), "ConfigMap ns/chance exists in one run and not in another") {
		t.Errorf("got %v", err)
	}
}

func TestTheOrderOfChangesToDifferentObjectsDoesNotMatter(t *testing.T) {
	noise, changes := learnt(t), reconciled(3).Changes
	rapid.Check(t, func(t *rapid.T) {
		shuffled := rapid.Permutation(changes[1:]).Draw(t, "order")
		if got := noise.Compare(stateOf(changes), stateOf(slices.Concat(changes[:1], shuffled))); len(got) > 0 {
			t.Fatal(texts(got))
		}
	})
}

func TestLeftoversAreOrphansIfTheyWereMadeForTheResource(t *testing.T) {
	trace := new(exploretest.Trace).Create(faults.User, "Widget ns/shop", "{}").
		Create(faults.Operator, "ConfigMap ns/shop-settings", "{}").
		Create(faults.Operator, "ConfigMap ns/labelled", "metadata: {labels: {owner: shop}}").
		Create(faults.Operator, "ConfigMap ns/workshop", "{}").
		Create(faults.Operator, "PersistentVolumeClaim ns/shop", "{}")
	want := []string{
		"ConfigMap ns/labelled is left after the resources are deleted",
		"ConfigMap ns/shop-settings is left after the resources are deleted",
		"deliberate: ConfigMap ns/workshop is left after the resources are deleted",
		"deliberate: PersistentVolumeClaim ns/shop is left after the resources are deleted",
	}
	if diff := cmp.Diff(want, texts(oracle.Noise{}.Leftovers(stateOf(trace.Delete(faults.User, "Widget ns/shop").Changes)))); diff != "" {
		t.Error(diff)
	}
}

func TestAStuckFinalizerHidesWhatItKeeps(t *testing.T) {
	trace := reconciled(1).Update(faults.Operator, "Widget ns/shop", "metadata: {finalizers: [example.com/f]}")
	got := texts(oracle.Noise{}.Leftovers(stateOf(trace.Delete(faults.User, "Widget ns/shop").Changes)))
	if diff := cmp.Diff([]string{"Widget ns/shop is deleted, but still has the finalizer example.com/f"}, got); diff != "" {
		t.Error(diff)
	}
}

// Users accept findings by their IDs, and keep them in files, so these must stay.
func TestIDsGoByTheKindAndThePartOfAnObject(t *testing.T) {
	id := func(object, path string) string {
		return oracle.Symptom{Type: oracle.Differs, Object: exploretest.Ref(object), Path: path}.ID()
	}
	got := []string{
		id("Service a/b", "metadata.annotations.x"), id("Service c/d", "metadata.annotations.y.z"), id("Service a/b", "metadata.labels.x"),
		id("Deployment a/b", "spec.template.spec.containers[app].env[A].value"),
		id("Deployment a/b", "spec.template.spec.containers[b].env[B]"),
		id("Deployment a/b", "spec.template.spec.containers[app].image"), oracle.Symptom{Type: oracle.Crash, Path: "2"}.ID(),
	}
	want := []string{
		"differs-service-b819", "differs-service-b819", "differs-service-95c2",
		"differs-deployment-ca81", "differs-deployment-ca81", "differs-deployment-3fee", "crash-9264",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsWrittenAtEveryStartIsNoPartOfAState(t *testing.T) {
	started := func(pod string) *exploretest.Trace {
		return new(exploretest.Trace).Exists("ConfigMap system/state", "{}").
			Update(faults.Operator, "ConfigMap system/state", "data: {by: "+pod+"}").Create(faults.Operator, "Secret system/"+pod, "{}")
	}
	apply := func(w *world.World, trace *exploretest.Trace) *world.World {
		for _, change := range trace.Changes {
			w.Apply(change)
		}
		return w
	}
	startup := apply(world.New(world.Startup{}), started("first")).Startup()
	state := apply(world.New(startup), started("second").Update(faults.Operator, "ConfigMap system/state", "data: {count: one}")).State(nil)
	want := []string{`ConfigMap system/state: data.count is "one", but as it was before in the reference`}
	if diff := cmp.Diff(want, texts(oracle.Noise{}.Compare(stateOf(nil), state))); diff != "" {
		t.Error(diff)
	}
}

func TestAnothersObjectNeedNotBeWrittenIfItIsRightAlready(t *testing.T) {
	claim := func(size string) *exploretest.Trace {
		return new(exploretest.Trace).Create(faults.Cluster, "PersistentVolumeClaim ns/a", "spec: {size: "+size+"}")
	}
	resized := stateOf(claim("1").Update(faults.Operator, "PersistentVolumeClaim ns/a", "spec: {size: 2}").Changes)
	for size, want := range map[string]int{"1": 1, "2": 0} {
		if got := (oracle.Noise{}).Compare(resized, stateOf(claim(size).Changes)); len(got) != want {
			t.Errorf("a claim of size %s gives %q", size, texts(got))
		}
	}
}

func TestAKnownSymptomDoesNotHideAGraverOne(t *testing.T) {
	for later, want := range map[string]bool{
		"differs-b-1": true, "missing-a-1 differs-c-1": true, "missing-c-1 missing-a-1": true,
		"differs-c-1 differs-b-1": false, "remade-c-1 missing-a-1": false, "missing-c-1": false, "": false,
	} {
		if got := oracle.Explains([]string{"missing-a-1", "differs-b-1"}, strings.Fields(later)); got != want {
			t.Errorf("%q: got %v", later, got)
		}
	}
}
