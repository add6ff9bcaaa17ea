package trial_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/exploretest"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

const widget, child = "Widget ns/a", "ConfigMap ns/a"

func created() *exploretest.Trace {
	return new(exploretest.Trace).Create(faults.User, widget, "spec: {size: 1}").Create(faults.Operator, child, `data: {size: "1"}`)
}

// referenceOf starts a step at each of the user's writes.
func referenceOf(trace *exploretest.Trace) trial.Reference {
	r := trial.Reference{Reads: func(string) bool { return true }, Steps: new(workload.Recording).Test(trace.Changes).Completed()}
	w := world.New(world.Startup{})
	for i, change := range trace.Changes {
		if change.Actor == faults.User && i > 0 {
			r.States = append(r.States, w.State(nil))
			w.BeginStep(len(r.States))
		}
		w.Apply(change)
	}
	r.States, r.Log = append(r.States, w.State(nil)), w.Log
	return r
}

func lastState(trace *exploretest.Trace) *world.State {
	states := referenceOf(trace).States
	return states[len(states)-1]
}

func TestEachWriteAndEachStepGetsItsTrials(t *testing.T) {
	reference := referenceOf(created().
		Update(faults.User, widget, "spec: {size: 2}").Update(faults.Operator, child, `data: {size: "2"}`).
		Delete(faults.User, widget).Delete(faults.Operator, child))
	byKind := map[trial.Kind][]string{}
	var all []trial.Trial
	for _, planned := range reference.Plan(1) {
		if all = append(all, planned.Parts...); planned.Parts == nil {
			all = append(all, planned)
		}
	}
	for _, planned := range all {
		focus := planned.Focus()
		if focus < 0 {
			focus = len(planned.Steps) - 1
		}
		byKind[planned.Kind] = append(byKind[planned.Kind], planned.Steps.Describe(focus))
		if !planned.Steps.IsTornDown() {
			t.Errorf("a trial does not delete what it has made: %v", planned.Steps)
		}
	}
	const update = "update Widget ns/a: spec.size: 1 → 2"
	for kind, want := range map[trial.Kind][]string{
		trial.Kill: {
			"create Widget ns/a, and kill the operator right after its create of configmaps/a", "restart the operator",
			update + ", and kill the operator right after its update of configmaps/a", "restart the operator",
			"delete Widget ns/a, and kill the operator right after its delete of configmaps/a",
		},
		trial.Drift: {
			"delete the operator's ConfigMap ns/a", `update the operator's ConfigMap ns/a: data.size to "edited"`,
		},
		trial.Update: {update, "update Widget ns/a: spec.size: 2 → 1"},
		trial.OldView: {
			"restart the operator, and show it widgets as they were just before step 2, until it has settled",
			"restart the operator, and show it widgets as they were just after step 1, until it has settled",
			"restart the operator, and show it widgets as they were just before step 3, until it has settled",
			"restart the operator, and show it widgets as they were just after step 2, until it has settled",
			"restart the operator, and show it widgets as they were just after step 2, until it has settled",
			"restart the operator, and show it widgets as they were just before step 2, until it has settled",
		},
	} {
		if diff := cmp.Diff(want, byKind[kind]); diff != "" {
			t.Errorf("%s: %s", kind, diff)
		}
	}
	// Two errors for each write and a conflict for the update; each of the 3 steps hidden, and the update with its undoing.
	counts := []int{len(byKind[trial.Error]), len(byKind[trial.Missed]), len(byKind[trial.Delete])}
	if want := []int{7, 5, 3}; !slices.Equal(counts, want) {
		t.Errorf("error, missed and delete have %v trials, want %v", counts, want)
	}
}

func TestAnEditIsAFaultOnlyIfARestartUndoesIt(t *testing.T) {
	steps := referenceOf(created()).Steps[:1].With(workload.Step{Action: workload.Update, Ref: exploretest.Ref(child), Drift: true})
	drift := trial.Trial{Kind: trial.Drift, Steps: steps}
	reference, edited := lastState(created()), lastState(created().Update(faults.User, child, "data: {size: edited}"))
	for restarted, wantWrong := range map[*world.State]int{reference: 1, edited: 0} {
		wrong, deliberate := drift.Judge(1, trial.States{After: edited, Reference: reference, Restarted: restarted}, oracle.Noise{}).Split()
		if len(wrong) != wantWrong || len(deliberate) != 1-wantWrong {
			t.Errorf("got the faults %v and the notes %v, want %d faults", wrong, deliberate, wantWrong)
		}
	}
}

func TestAnUpdateMayDifferFromACreationOnlyWithAReason(t *testing.T) {
	steps := referenceOf(created()).Steps[:1].With(workload.Step{Action: workload.Update, Ref: exploretest.Ref(widget), Fold: true})
	status := func(patch string) *world.State { return lastState(created().Update(faults.Operator, widget, patch)) }
	finished := func(hasJob bool) *world.State {
		trace := created().Update(faults.Operator, widget, "status: {phase: Succeeded}")
		if hasJob {
			trace.Create(faults.Operator, "Job ns/a", "status: {completionTime: now}")
		}
		return lastState(trace)
	}
	annotated := func(objects ...string) *world.State {
		trace := created()
		for _, object := range objects {
			trace.Update(faults.Operator, object, "metadata: {annotations: {size-before: '1'}}")
		}
		return lastState(trace)
	}
	plain, declined := lastState(created()), status("status: {size: 1}")
	declined.Warnings.Insert("Unsupported")
	for name, c := range map[string]struct {
		kind             trial.Kind
		after, reference *world.State
		wantWrong        bool
	}{
		"a stale status":             {trial.Vary, status("status: {size: 1}"), plain, true},
		"a job that has finished":    {trial.Vary, finished(true), plain, false},
		"a status that says success": {trial.Vary, finished(false), plain, true},
		"a default":                  {trial.Vary, plain, status("spec: {mode: fast}"), false},
		"a record of the past":       {trial.Vary, annotated(widget, "ConfigMap ns/a"), plain, false},
		"a stale annotation":         {trial.Vary, annotated("ConfigMap ns/a"), plain, true},
		"a count of revisions":       {trial.Vary, status("status: {revision: 2}"), status("status: {revision: 1}"), false},
		"a value it cannot use":      {trial.Vary, plain, status("status: {phase: Failed}"), false},
		"a change that it declines":  {trial.Vary, declined, plain, false},
		"no recovery from bad value": {trial.BadValue, declined, plain, true},
	} {
		states := trial.States{Before: plain, After: c.after, Reference: c.reference}
		wrong, _ := trial.Trial{Kind: c.kind, Steps: steps}.Judge(1, states, oracle.Noise{}).Split()
		if len(wrong) > 0 != c.wantWrong {
			t.Errorf("%s: got %v", name, wrong)
		}
	}
}

func TestAResourceThatKeepsAnEarlierDefaultIsNotCompared(t *testing.T) {
	steps := referenceOf(created()).Steps[:1].With(workload.Step{Action: workload.Update, Ref: exploretest.Ref(widget), Fold: true})
	selecting := func(selector string, nodes int) *world.State {
		return lastState(created().Update(faults.User, widget, "spec: {selector: "+selector+"}").
			Update(faults.Operator, widget, fmt.Sprintf("status: {nodes: %d}", nodes)))
	}
	for updated, want := range map[string]int{`{worker: "", zone: a}`: 0, `{zone: a}`: 1} {
		states := trial.States{Before: selecting(`{worker: ""}`, 0), After: selecting(updated, 1), Reference: selecting(`{zone: a}`, 2)}
		if wrong, _ := (trial.Trial{Kind: trial.Vary, Steps: steps}).Judge(1, states, oracle.Noise{}).Split(); len(wrong) != want {
			t.Errorf("with %s: got %v", updated, wrong)
		}
	}
}

func TestAPullPolicyMayBeTheDefaultForAnEarlierImage(t *testing.T) {
	steps := referenceOf(created()).Steps[:1].With(workload.Step{Action: workload.Update, Ref: exploretest.Ref(widget), Fold: true})
	running := func(image, policy string) *world.State {
		containers := "spec: {containers: [{name: app, image: " + image + ", imagePullPolicy: " + policy + "}]}"
		return lastState(created().Create(faults.Operator, "Pod ns/a", containers))
	}
	for earlier, want := range map[string]int{"app:latest": 0, "app:v1": 1} {
		states := trial.States{
			Before: running(earlier, "Always"), After: running("app:v1", "Always"), Reference: running("app:v1", "IfNotPresent"),
		}
		if wrong, _ := (trial.Trial{Kind: trial.Vary, Steps: steps}).Judge(1, states, oracle.Noise{}).Split(); len(wrong) != want {
			t.Errorf("after %s: got %v", earlier, wrong)
		}
	}
}

func TestAFinishedResourceMayHaveStoppedAJobButNotRepeatedOne(t *testing.T) {
	ended := func(phase string, jobs ...string) *exploretest.Trace {
		trace := created().Update(faults.Operator, widget, "status: {phase: "+phase+"}")
		for _, job := range jobs {
			trace.Create(faults.Operator, "Job ns/"+job, "status: {completionTime: now}")
		}
		return trace
	}
	const settings = "ConfigMap ns/a"
	creation := referenceOf(created()).Steps[:1]
	restart := trial.Trial{Kind: trial.Kill, Steps: creation.With(workload.Step{Action: workload.Restart})}
	deletion := workload.Step{Action: workload.Delete, Ref: exploretest.Ref(settings), Drift: true}
	drift := trial.Trial{Kind: trial.Drift, Steps: creation.With(deletion)}
	for name, c := range map[string]struct {
		trial     trial.Trial
		after     *exploretest.Trace
		wantWrong bool
	}{
		"a Job less":             {restart, ended("Succeeded", "a"), false},
		"a Job more":             {restart, ended("Succeeded", "a", "b", "c"), true},
		"never finished":         {restart, ended("Running", "a", "b"), true},
		"an object that it lost": {restart, ended("Succeeded", "a", "b").Delete(faults.Operator, settings), true},
		"drift afterwards":       {drift, ended("Succeeded", "a", "b").Delete(faults.User, settings), false},
	} {
		states := trial.States{After: lastState(c.after), Reference: lastState(ended("Succeeded", "a", "b"))}
		if wrong, _ := c.trial.Judge(1, states, oracle.Noise{}).Split(); len(wrong) > 0 != c.wantWrong {
			t.Errorf("%s: got %v", name, wrong)
		}
	}
}

func TestLessMayBeKeptAfterAResourceThatTheOperatorNeverSaw(t *testing.T) {
	steps := referenceOf(created()).Steps
	steps[0].Rushed = true
	const claim = "PersistentVolumeClaim ns/a"
	unseen := func() *exploretest.Trace { return new(exploretest.Trace).Create(faults.User, widget, "{}") }
	states := trial.States{
		Reference: lastState(unseen().Create(faults.Operator, claim, "{}").Delete(faults.User, widget)),
		After:     lastState(unseen().Delete(faults.User, widget)),
	}
	for kind, want := range map[trial.Kind]int{trial.Missed: 0, trial.Kill: 1} {
		if wrong, _ := (trial.Trial{Kind: kind, Steps: steps}).Judge(1, states, oracle.Noise{}).Split(); len(wrong) != want {
			t.Errorf("%s: got %v", kind, wrong)
		}
	}
}

func TestObjectsMayOutlastOneBadValueAfterAnother(t *testing.T) {
	steps := referenceOf(created()).Steps[:1].With(workload.Step{Action: workload.Update, Ref: exploretest.Ref(widget), Fold: true})
	const failed = "status: {phase: Failed}"
	kept := lastState(created().Update(faults.Operator, widget, failed))
	refused := lastState(new(exploretest.Trace).Create(faults.User, widget, "spec: {size: 1}").Update(faults.Operator, widget, failed))
	states := trial.States{Before: kept, After: kept, Reference: refused}
	if got := (trial.Trial{Kind: trial.Update, Steps: steps}).Judge(1, states, oracle.Noise{}); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestAGoodStateMayBeMissedBeforeABadOne(t *testing.T) {
	update := workload.Step{Action: workload.Update, Ref: exploretest.Ref(widget)}
	rushed := update
	rushed.Rushed = true
	missed := trial.Trial{Kind: trial.Missed, Steps: referenceOf(created()).Steps[:1].With(rushed).With(update)}
	for phase, wantWrong := range map[string]bool{"Failed": false, "Running": true} {
		status := "status: {phase: " + phase + "}"
		bare := new(exploretest.Trace).Create(faults.User, widget, "spec: {size: 1}")
		states := trial.States{
			After:     lastState(bare.Update(faults.Operator, widget, status)),
			Reference: lastState(created().Update(faults.Operator, widget, status)),
		}
		if wrong, _ := missed.Judge(2, states, oracle.Noise{}).Split(); len(wrong) > 0 != wantWrong {
			t.Errorf("%s: got %v", phase, wrong)
		}
	}
}

func TestAnUpdateMayBeDeclinedInTheStatus(t *testing.T) {
	steps := referenceOf(created()).Steps[:1].With(workload.Step{Action: workload.Update, Ref: exploretest.Ref(widget), Fold: true})
	with := func(reason string) *world.State {
		return lastState(created().Update(faults.Operator, widget, "status: {reason: "+reason+", mode: "+reason+"}"))
	}
	for _, c := range []struct {
		before, after, reference string
		isWrong                  bool
	}{
		{"Done", "UnsupportedOperation", "Done", false},
		{"ExecFailed", "UnsupportedOperation", "ExecFailed", false},
		{"Failed", "Failed", "Done", true},
		{"Done", "Pending", "Done", true},
	} {
		states := trial.States{Before: with(c.before), After: with(c.after), Reference: with(c.reference)}
		wrong, _ := trial.Trial{Kind: trial.Update, Steps: steps}.Judge(1, states, oracle.Noise{}).Split()
		if len(wrong) > 0 != c.isWrong {
			t.Errorf("%+v: got %v", c, wrong)
		}
	}
}

func sweepsOf(trace *exploretest.Trace) (sweeps []trial.Trial, parts map[string]bool) {
	parts = map[string]bool{}
	for _, planned := range referenceOf(trace).Plan(1) {
		for _, part := range planned.Parts {
			parts[part.Describe()] = true
		}
		if planned.Parts != nil {
			sweeps = append(sweeps, planned)
		}
	}
	return sweeps, parts
}

func TestEachPartOfASweepIsUndoneOrTriedAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trace := created()
		for i := range rapid.IntRange(1, 15).Draw(t, "children") {
			another := exploretest.Ref(child)
			trace = trace.Create(faults.Operator, fmt.Sprintf("%s %s/more-%d", another.Kind, another.Namespace, i), `data: {size: "1"}`)
		}
		waiting, open := sweepsOf(trace.Delete(faults.User, widget))
		for ; len(waiting) > 0; waiting = waiting[1:] {
			next, done := waiting[0], waiting[:1]
			if next.Parts != nil {
				done = next.Parts[:rapid.IntRange(0, len(next.Parts)).Draw(t, "undone")]
				waiting = append(waiting, next.After(len(done))...)
			}
			for _, part := range done {
				if !open[part.Describe()] {
					t.Fatalf("%s is tried twice", part.Describe())
				}
				delete(open, part.Describe())
			}
		}
		if len(open) > 0 {
			t.Fatalf("%v is never tried", open)
		}
	})
}
