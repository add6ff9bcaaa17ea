package lookup

import (
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/installtest"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
	"github.com/seatrial/seatrial/internal/install/progress"
)

func TestResolveSettlesTheNamespace(t *testing.T) {
	scope := Scope{Client: installtest.NewFakeCluster(t).Client, Namespace: "component", Progress: progress.NewReporter(event.Discard, "")}
	for object, want := range map[string]string{
		"kind: Secret, metadata: {name: a}":                    "Secret component/a",
		"kind: Secret, metadata: {name: a, namespace: own}":    "Secret own/a",
		"kind: Namespace, metadata: {name: a, namespace: own}": "Namespace a",
		"kind: Secrte, metadata: {name: a}":                    `f.yaml:1:1: the cluster has no kind Secrte in v1; did you mean "Secret"?`,
	} {
		parsed := manifesttest.One(t, "{apiVersion: v1, "+object+"}")
		_, _, err := scope.Resolve(t.Context(), parsed)
		got := parsed.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFindReturnsNilForWhatIsNotThere(t *testing.T) {
	fake := installtest.NewFakeCluster(t)
	present := manifest.NewRef("v1", "Secret", "default", "a")
	fake.Put(present.Object())
	for ref, want := range map[manifest.Ref]bool{
		present: true,
		manifest.NewRef("v1", "Secret", "other", "a"):                      false,
		manifest.NewRef("absent.example.com/v1", "Secret", "default", "a"): false,
	} {
		if live, err := Find(t.Context(), fake.Client, ref); err != nil || (live != nil) != want {
			t.Errorf("%v: got %v, %v", ref, live, err)
		}
	}
}
