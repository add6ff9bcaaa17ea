package explore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
)

// shrinkTime is how long smaller trials are tried for one finding.
const shrinkTime = time.Minute

// cut takes something from steps. It reports false if there is no such thing in them any more.
type cut func(workload.Steps) (workload.Steps, bool)

// shrink takes from a finding's trial what the finding does without. The result is then checked as patiently as the finding was.
func (s *search) shrink(ctx context.Context, session *session, finding *suspect, found evidence, b *baseline) error {
	id, b := found.wrong[0].ID(), b.fork()
	original := found.shown()
	began := time.Now()
	steps, err := shrinkSteps(original.Steps, func(steps workload.Steps) (bool, error) {
		if time.Since(began) > shrinkTime {
			return false, nil
		}
		smaller := original
		smaller.Steps = steps
		r, err := session.try(ctx, smaller, b)
		return !r.strayed() && slices.Contains(r.wrong.IDs(), id) && r.trial.Steps.Hash() == steps.Hash(), err
	})
	if err != nil {
		return err
	}
	if steps.Hash() != original.Steps.Hash() {
		smaller := original
		smaller.Steps = steps
		found, err = session.verify(ctx, smaller, b.fork(), found.wrong[0].Type, s.project.Explore.Patience)
		if _, differs := errors.AsType[*unrepeatableError](err); err != nil && !differs {
			return err
		}
		if err != nil || len(found.wrong) == 0 || found.wrong[0].ID() != id {
			return nil //nolint:nilerr // The finding stands as it was.
		}
		bug := session.describe(finding.subject, found)
		s.update(func() { finding.bug = bug })
	}
	s.update(func() { finding.bug.Shrunk = true })
	return nil
}

// shrinkSteps takes away whole objects first, then single steps, and then fields, as far as the steps still fail without them.
func shrinkSteps(steps workload.Steps, fails func(workload.Steps) (bool, error)) (workload.Steps, error) {
	cutsOf := []func(workload.Steps) []cut{objectCuts, stepCuts, fieldCuts(2), fieldCuts(3)}
	for _, cuts := range cutsOf {
		var err error
		if steps, err = bisect(steps, cuts(steps), fails); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// bisect tries all cuts at once, and if the steps then pass, each half of them.
func bisect(steps workload.Steps, cuts []cut, fails func(workload.Steps) (bool, error)) (workload.Steps, error) {
	smaller := steps
	cuts = slices.DeleteFunc(slices.Clone(cuts), func(cut cut) bool {
		next, applies := cut(smaller)
		if applies {
			smaller = next
		}
		return !applies
	})
	if len(cuts) == 0 {
		return steps, nil
	}
	stillFails, err := fails(smaller)
	if err != nil || stillFails {
		return smaller, err
	}
	if len(cuts) == 1 {
		return steps, nil
	}
	if steps, err = bisect(steps, cuts[:len(cuts)/2], fails); err != nil {
		return nil, err
	}
	return bisect(steps, cuts[len(cuts)/2:], fails)
}

// isEssential reports whether a step is a part of the perturbation.
func isEssential(steps workload.Steps, index int) bool {
	step, focus := steps[index], (trial.Trial{Steps: steps}).Focus()
	return step.IsPerturbed() && (!step.Fold || index == focus) || step.View != "" || index > 0 && steps[index-1].Rushed
}

// without removes the steps that match, unless one of them is essential.
func without(matches func(workload.Step) bool) cut {
	return func(steps workload.Steps) (workload.Steps, bool) {
		var rest workload.Steps
		for i, step := range steps {
			if !matches(step) {
				rest = append(rest, step)
			} else if isEssential(steps, i) {
				return nil, false
			}
		}
		return rest, len(rest) > 0 && len(rest) < len(steps)
	}
}

func objectCuts(steps workload.Steps) []cut {
	var cuts []cut
	for _, created := range slices.Backward(steps) {
		isWithin := func(step workload.Step) bool { return step.Namespace == created.Name }
		isInUse := created.IsNamespace() && slices.ContainsFunc(steps, isWithin)
		if created.Action == workload.Create && !isInUse {
			cuts = append(cuts, without(func(step workload.Step) bool { return step.String() == created.String() }))
		}
	}
	return cuts
}

func stepCuts(steps workload.Steps) []cut {
	var cuts []cut
	for _, update := range slices.Backward(steps) {
		if update.Action == workload.Update {
			hash := workload.Steps{update}.Hash()
			cuts = append(cuts, without(func(step workload.Step) bool { return workload.Steps{step}.Hash() == hash }))
		}
	}
	return cuts
}

// fieldCuts takes a field from all steps of a resource at once. That of spec.a has the depth 2.
func fieldCuts(depth int) func(workload.Steps) []cut {
	return func(steps workload.Steps) []cut {
		var cuts []cut
		seen := map[string]bool{}
		for _, step := range steps {
			for _, path := range pathsAt(step.Fields, depth) {
				if key := fmt.Sprint(step.Ref, path); step.IsCustom() && !step.Drift && !seen[key] {
					seen[key] = true
					cuts = append(cuts, withoutField(step.Ref, path))
				}
			}
		}
		return cuts
	}
}

func pathsAt(fields map[string]any, depth int) [][]string {
	if depth == 0 {
		return [][]string{nil}
	}
	var paths [][]string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		child, _ := fields[key].(map[string]any)
		for _, rest := range pathsAt(child, depth-1) {
			paths = append(paths, append([]string{key}, rest...))
		}
	}
	return paths
}

func withoutField(object workload.Ref, path []string) cut {
	return func(steps workload.Steps) (workload.Steps, bool) {
		smaller, found := slices.Clone(steps), false
		for i, step := range steps {
			if _, has, _ := unstructured.NestedFieldNoCopy(step.Fields, path...); has && step.String() == object.String() {
				smaller[i].Fields, found = runtime.DeepCopyJSON(step.Fields), true
				unstructured.RemoveNestedField(smaller[i].Fields, path...)
			}
		}
		return smaller, found
	}
}
