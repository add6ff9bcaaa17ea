package inventory

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
	"github.com/seatrial/seatrial/internal/install/plan"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

func TestANamespaceStaysWhileAComponentUsesIt(t *testing.T) {
	namespace, old := manifest.NamespaceRef("ns"), manifest.NewRef("v1", "Secret", "ns", "old")
	record := &Record{entries: []*entry{{Name: "gone", Created: []manifest.Ref{namespace, old}}}}
	p := plan.Plan{{
		Component: config.Component{Name: "app"},
		Objects:   manifesttest.Parse(t, "{apiVersion: v1, kind: Secret, metadata: {name: new, namespace: ns}}"),
	}}
	if got := obsolete(p, *record.entries[0]).Created; !slices.Equal(got, []manifest.Ref{old}) {
		t.Errorf("%v would be pruned", got)
	}
	if got := record.current(p, p[0]).Created; !slices.Equal(got, []manifest.Ref{namespace}) {
		t.Errorf("the component takes over %v", got)
	}
}

func TestAReleaseFollowsItsComponentToANewName(t *testing.T) {
	release, hooks := helm.Release{Name: "db", Namespace: "data"}, []manifest.Ref{manifest.NewRef("batch/v1", "Job", "data", "migrate")}
	record := &Record{entries: []*entry{{Name: "old", Release: &release, Hooks: hooks}}}
	p := plan.Plan{{Component: config.Component{Name: "new"}, Chart: &helm.Chart{Release: release}}}
	if left := obsolete(p, *record.entries[0]); !left.isEmpty() {
		t.Errorf("%+v would be pruned", left)
	}
	if got := record.current(p, p[0]); !got.hasRelease(release) || !slices.Equal(got.Hooks, hooks) {
		t.Errorf("the new entry is %+v", got)
	}
}

func TestOnlyObjectsThatThePlanHasElsewhereLeaveARelease(t *testing.T) {
	objects := manifesttest.Parse(t,
		"{apiVersion: v1, kind: Secret, metadata: {name: stays}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: moves}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: goes}}",
	)
	var installed []*unstructured.Unstructured
	for _, object := range objects {
		installed = append(installed, object.Unstructured)
	}
	release := helm.Release{Name: "db", Namespace: "default"}
	p := plan.Plan{{Chart: &helm.Chart{Release: release}, ChartObjects: objects[:1]}, {Objects: objects[1:3]}}
	if got := movedObjects(p, release, installed); !slices.Equal(got, []manifest.Ref{objects[1].Ref("")}) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyAnOperatorsFinalizerCounts(t *testing.T) {
	for finalizer, want := range map[string]bool{
		"example.com/cleanup":          true,
		"kubernetes.io/pvc-protection": false,
		"networking.k8s.io/cleanup":    false,
		"foregroundDeletion":           false,
	} {
		object := manifest.NamespaceRef("a").Object()
		object.SetFinalizers([]string{finalizer})
		if got := hasOperatorFinalizer(kube.Stored{Unstructured: object.Unstructured}); got != want {
			t.Errorf("%s: got %t", finalizer, got)
		}
	}
}
