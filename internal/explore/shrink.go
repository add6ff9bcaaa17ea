package explore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
)

const (
	// maxAttempts bounds the runs that one finding is shrunk with.
	maxAttempts = 25
	// shrinkDepth is how deep within an object fields are taken away: 3 reaches spec.a.b.
	shrinkDepth = 3
)

// cut takes something from steps. It reports false if there is no such thing in them any more.
type cut func(workload.Steps) (workload.Steps, bool)

// shrink takes from a finding's trial what the finding does without. The result is then checked as patiently as the finding was.
func (s *search) shrink(ctx context.Context, session *session, finding *suspect, found evidence, b *baseline) error {
	id, b := found.wrong[0].ID(), b.fork()
	original := found.trial.UpTo(max(found.stoppedAt(), 0))
	steps, err := shrinkSteps(original.Steps, func(steps workload.Steps) (bool, error) {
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
		bug := describe(finding.subject, found, session.mask)
		s.update(func() { finding.bug = bug })
	}
	s.update(func() { finding.bug.Shrunk = true })
	return nil
}

// shrinkSteps tries whole objects first, then single steps, and then fields, and keeps each cut with which the steps still fail.
func shrinkSteps(steps workload.Steps, fails func(workload.Steps) (bool, error)) (workload.Steps, error) {
	attempts := 0
	for _, cut := range slices.Concat(objectCuts(steps), stepCuts(steps), fieldCuts(steps)) {
		smaller, applies := cut(steps)
		if !applies || attempts == maxAttempts {
			continue
		}
		attempts++
		stillFails, err := fails(smaller)
		if err != nil {
			return nil, err
		}
		if stillFails {
			steps = smaller
		}
	}
	return steps, nil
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
		isInUse := slices.ContainsFunc(steps, func(step workload.Step) bool { return created.IsNamespace() && step.Namespace == created.Name })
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

// fieldCuts takes a field from all steps of a resource at once, the shallow ones first.
func fieldCuts(steps workload.Steps) []cut {
	var cuts []cut
	for depth := 2; depth <= shrinkDepth; depth++ {
		seen := map[string]bool{}
		for _, step := range steps {
			if !step.IsCustom() || step.Drift {
				continue
			}
			for _, path := range pathsAt(step.Fields, depth) {
				if key := fmt.Sprint(step.Ref, path); !seen[key] {
					seen[key] = true
					cuts = append(cuts, withoutField(step.Ref, path))
				}
			}
		}
	}
	return cuts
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
