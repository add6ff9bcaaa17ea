package explore

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/exploretest"
	"github.com/seatrial/seatrial/internal/explore/workload"
)

func step(action workload.Action, object, fields string) workload.Step {
	return workload.Step{Action: action, Ref: exploretest.Ref(object), Fields: exploretest.Fields(fields)}
}

func TestShrinkingKeepsThePerturbationAndWhatTheFailureNeeds(t *testing.T) {
	killed := step(workload.Update, "Widget ns/a", "spec: {size: 3}")
	killed.Fault = &faults.Fault{Type: faults.Kill}
	steps := workload.Steps{
		step(workload.Create, "Namespace ns", ""),
		step(workload.Create, "Secret ns/unused", ""),
		step(workload.Create, "Widget ns/a", "spec: {size: 1, colour: red, tls: {enabled: true, issuer: x}}"),
		step(workload.Update, "Widget ns/a", "spec: {colour: blue}"),
		killed,
	}
	before := steps.Hash()
	got, err := shrinkSteps(steps, func(smaller workload.Steps) (bool, error) {
		spec, _ := smaller.FieldsOf(killed.Ref)["spec"].(map[string]any)
		tls, _ := spec["tls"].(map[string]any)
		return spec["size"] == int64(3) && tls["enabled"] == true, nil
	})
	want := workload.Steps{steps[0], step(workload.Create, "Widget ns/a", "spec: {size: 1, tls: {enabled: true}}"), killed}
	if diff := cmp.Diff(want, got); diff != "" || err != nil || steps.Hash() != before {
		t.Errorf("got the error %v, and %s", err, diff)
	}
}
